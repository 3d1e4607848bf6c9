# Include this file in a Taskfile of your own:
#
#   includes:
#     flux: path/to/this/Taskfile.yml
#
# Arguments follow --, and -x passes on the exit status:
#
#   task -x flux:diff -- --fail-on delete
#
# Set FLUX_LOCAL to run the plugin under another name.
version: "3"

tasks:
  review:
    desc: Say whether a change can be merged
    cmd: {task: run, vars: {COMMAND: review}}
    silent: true

  diff:
    desc: Show what changes between the baseline and the working tree
    cmd: {task: run, vars: {COMMAND: diff}}
    silent: true

  build:
    desc: Print the objects that Flux would apply
    cmd: {task: run, vars: {COMMAND: build}}
    silent: true

  test:
    desc: Render everything and run the checks
    cmd: {task: run, vars: {COMMAND: test}}
    silent: true

  get:
    desc: List Kustomizations, releases, sources, images or clusters
    cmd: {task: run, vars: {COMMAND: get}}
    silent: true

  tree:
    desc: Show what applies what
    cmd: {task: run, vars: {COMMAND: tree}}
    silent: true

  trace:
    desc: Follow a file to its objects, or an object to its files
    cmd: {task: run, vars: {COMMAND: trace}}
    silent: true

  why:
    desc: Name the lines that give a field its value
    cmd: {task: run, vars: {COMMAND: why}}
    silent: true

  tools:
    desc: Show or install flux and helm
    cmd: {task: run, vars: {COMMAND: tools}}
    silent: true

  cache:
    desc: Inspect or empty the cache
    cmd: {task: run, vars: {COMMAND: cache}}
    silent: true

  run:
    internal: true
    silent: true
    dir: "{{.USER_WORKING_DIR}}"
    cmd: '{{.FLUX_LOCAL | default "kubectl flux-local"}} {{.COMMAND}} {{.CLI_ARGS}}'
