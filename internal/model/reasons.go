package model

import "github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"

// This file says, as data, why a unit has no output, and where its output is approximate. wording.go has the sentences.

// Skip is why something was not rendered, through no fault in the repository. Makers pass it on as an error.
type Skip struct {
	Cause SkipCause
	// Object, Name and Detail are what the cause is about, as far as it needs them.
	Object manifest.ID
	Name   string
	Detail string
	// During is the step that met the cause, such as fetching a dependency.
	During string
}

// SkipCause is a kind of Skip.
type SkipCause int

// The causes of a skip.
const (
	NotCached         SkipCause = iota + 1 // the URL Name, under --offline
	AddressUnknown                         // the URL Name, or its version, holds a stand-in
	AddressRefused                         // the URL Name is never fetched, for the reason Detail
	AddressUntrusted                       // the URL Name comes from an untrusted change, and gives the error Detail
	SourceUnfetchable                      // Object is of a kind that cannot be fetched
	SourceUndeclared                       // nothing declares Object
	SourceUnrendered                       // the unit that declares Object did not render
	SourceNotChosen                        // Object is not among --sources
	PathMissing                            // the path Name, and the user asked to skip such units
	ChartMissing                           // the chart Name, likewise
	InputsUnrendered                       // a unit that may declare input providers did not render
	InputsNotInGit                         // the provider Object
	InputsFromCluster                      // the provider Object has the type Name
	StandInRefused                         // the build refuses a stand-in, with the message Detail
	ChartLacksValues                       // the chart Name refuses what is known of its values, with the message Detail
	ChartNeedsCluster                      // the chart Name refuses an upgrade in which lookup finds nothing, with the message Detail
	ChartsOff                              // the user asked for no chart to be rendered
)

// Failure is why a unit does not render.
type Failure struct {
	Blame Blame
	// IsAbsent marks a download of which the server says that there is no such thing.
	IsAbsent bool
	// Message is the whole of it, and Faults are its separate causes.
	Message string
	Faults  []Fault
}

// Fault is one cause of a failure. File is "" if it lies in no known file.
type Fault struct {
	File  string
	Line  int
	Cause string
	// Field is the part of the unit's own manifest that is at fault, if there is no File.
	Field []string
}

// Blame says whose fault a failure is.
type Blame int

// Only a failure of the repository says that Flux would fail too.
const (
	Repository Blame = iota
	Machine          // a tool is missing, was killed or ran out of time
	Download         // a source could not be fetched
	Limit            // it is past a limit of ours, which Flux does not have
	NoConsent        // generators were not allowed to run
)

// Note says where a unit's output is approximate, or will surprise.
type Note struct {
	Kind NoteKind
	// Object, Name and Detail are what the note is about, as far as it needs them.
	Object manifest.ID
	Name   string
	Detail string
}

// NoteKind is a kind of Note.
type NoteKind int

// What was guessed.
const (
	VariableEncrypted  NoteKind = iota + 1 // the variable Name
	VariablesNotInGit                      // those of Object
	ValuesNotInGit                         // those of Object, for the targetPath Detail if there is one
	ValuesUnreadable                       // the key Name of Object, for the targetPath Detail if there is one
	ValuesEncrypted                        // those of Object
	ValuesPreserved                        // from earlier releases
	ReleaseEncrypted                       // the HelmRelease itself
	ObjectEncrypted                        // Object, which is no Secret
	PatchEncrypted                         // the file Name
	FileEncrypted                          // one that the Secret Object holds
	RootGuessed                            // for the directory Name
	KubeVersionAssumed                     // to be Name
	LookupEmpty                            // its chart looks objects up
	Unsettled                              // its references lead back to its own output
)

// What was left out.
const (
	RemoteUnitsUnfollowed NoteKind = iota + 100 // they go to another cluster
	ChartUnitUnfollowed                         // Object comes from a chart
	SchemaRefusesGuess                          // so the chart's schema was not applied
	SchemaRefersOutside                         // likewise
	SchemaUnfetched                             // likewise, for the reason Detail
	UpgradeUnchecked                            // its chart looks things up, and refuses an upgrade with the message Detail
	FieldUnknown                                // the field Name, which may be meant as Detail
	LinkLeftOut                                 // the file Name
)

// What will surprise.
const (
	APIVersionOld  NoteKind = iota + 200 // the version Name
	FieldsTooNew                         // the fields Name, on the Flux Detail
	NotDecrypted                         // the Secret Object
	OwnVariables                         // it needs Object, which it applies itself
	FileIsUTF16                          // the file Name
	MetadataNoText                       // the key Detail of Object's labels or annotations, which Name says
)

// FieldError is how a maker says which part of a unit's own manifest is at fault.
type FieldError struct {
	Field []string
	Err   error
}

func (e *FieldError) Error() string { return e.Err.Error() }
func (e *FieldError) Unwrap() error { return e.Err }

// BlamedError is how a maker says that a failure is not the repository's.
type BlamedError struct {
	Blame    Blame
	IsAbsent bool
	Err      error
}

func (e *BlamedError) Error() string { return e.Err.Error() }
func (e *BlamedError) Unwrap() error { return e.Err }
