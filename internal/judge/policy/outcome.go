package policy

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// This file says what the program's results come to.

// Outcome is what one set of policies makes of a cluster.
type Outcome struct {
	// IsOfChange is true if only the objects that change were tried.
	IsOfCI, IsOfChange bool
	Violations         []Violation
	// Evaluated counts the rules that met an object. NotRun has a reason for each policy or rule that is left out.
	Evaluated int
	NotRun    map[string]string
}

// Violation is one rule that an object does not meet.
type Violation struct {
	Unit   *model.Unit
	Object model.Object
	// Rule is POLICY or POLICY/RULE.
	Rule    string
	Message string
	Field   []string
	// IsEnforced is false for a rule that only audits. Doubt says why an enforced one may let the object pass all the same.
	IsEnforced bool
	Doubt      string
	// IsError marks a rule that could not be evaluated.
	IsError bool
	// RefusesUpdates is true if the cluster does not spare an object that broke the rule before.
	RefusesUpdates bool
}

// Read takes a report for each of the plan's runs.
func (p *Plan) Read(reports []model.PolicyReport) Outcome {
	outcome := Outcome{IsOfCI: p.isOfCI, IsOfChange: p.isOfChange, NotRun: p.NotRun}
	evaluated := map[string]bool{}
	for _, report := range reports {
		for _, name := range report.Invalid {
			outcome.NotRun[cmp.Or(p.sources[name].ID().Name, name)] = "the kyverno program does not accept it"
		}
		for _, result := range report.Results {
			v, isValidation := p.violationOf(result)
			if !isValidation || result.Outcome == "skip" {
				continue
			}
			if result.Outcome != "error" {
				evaluated[v.Rule] = true
			}
			if result.Outcome != "pass" {
				outcome.Violations = append(outcome.Violations, v)
			}
		}
	}
	slices.SortFunc(outcome.Violations, func(a, b Violation) int {
		return cmp.Or(a.Object.ID().Compare(b.Object.ID()), strings.Compare(a.Rule, b.Rule), strings.Compare(a.Message, b.Message))
	})
	outcome.Evaluated = len(evaluated)
	return outcome
}

// violationOf is false for a mutation, and for an object that Kyverno is never asked about.
func (p *Plan) violationOf(result model.PolicyResult) (Violation, bool) {
	object, isKnown := p.objects[result.Object]
	if !isKnown { // the program puts an object that has no namespace into default
		result.Object.Namespace = ""
		object, isKnown = p.objects[result.Object]
	}
	policy, isNamed := p.sources[result.Policy]
	if !isNamed {
		policy = p.sources[result.Object.Namespace+"/"+result.Policy]
	}
	isKyvernos := !p.isOfCI && !isBuiltIn(policy.Object)
	if !isKnown || isKyvernos && p.isFilteredOut(result.Object) {
		return Violation{}, false
	}
	v := Violation{Unit: object.unit, Object: object.Object, Rule: cmp.Or(policy.ID().Name, result.Policy), IsEnforced: policy.denies, IsError: result.Outcome == "error"}
	v.Message, v.Field = withoutRule(result.Message)
	v.RefusesUpdates = !p.isOfCI
	if isClassic(policy.Object) {
		rule := ruleOf(policy.Object, result.Rule)
		if rule["mutate"] != nil {
			return v, false
		}
		v.Rule += "/" + rule.Text("name")
		v.IsEnforced = enforcesIn(policy.Object, rule, p.namespaces[result.Object.Namespace])
		v.RefusesUpdates = !p.isOfCI && rule.Get("validate", "allowExistingViolations") == false
	}
	v.Doubt = p.doubtOn(object, policy, isKyvernos)
	return v, true
}

// ruleOf also finds the rule behind one that Kyverno has made for workloads, whose name it may have cut.
func ruleOf(policy manifest.Object, name string) manifest.Object {
	rules := policy.Maps("spec", "rules")
	made := strings.TrimPrefix(strings.TrimPrefix(name, "autogen-cronjob-"), "autogen-")
	for _, isIt := range []func(string) bool{
		func(own string) bool { return own == name },
		func(own string) bool { return own == made },
		func(own string) bool { return strings.HasPrefix(own, made) },
	} {
		if at := slices.IndexFunc(rules, func(rule manifest.Object) bool { return isIt(rule.Text("name")) }); at >= 0 {
			return rules[at]
		}
	}
	return manifest.Object{"name": name}
}

// withoutRule parts the policy's own message from the field that Kyverno adds to it.
func withoutRule(message string) (own string, field []string) {
	own = strings.Join(strings.Fields(strings.TrimPrefix(message, "validation error: ")), " ")
	if match := failedAt().FindStringSubmatchIndex(own); match != nil && match[0] > 0 {
		return strings.TrimSuffix(own[:match[0]], "."), strings.Split(strings.Trim(own[match[2]:match[3]], "/"), "/")
	}
	return own, nil
}

var failedAt = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(` ?rule \S+ failed at path (\S+)`) })

func (p *Plan) doubtOn(object placed, policy source, isKyvernos bool) string {
	id := object.ID()
	for _, name := range manifest.SortedKeys(p.unrunMutations) {
		if mayMatch(p.unrunMutations[name], id) {
			return "the mutation " + name + " was not run"
		}
	}
	mentionsLabels := strings.Contains(fmt.Sprint(policy.Map("spec")), "namespaceSelector")
	switch {
	case object.unit.StandIns.In(object.Object.Object) || object.IsEncrypted() || len(object.unit.Unread) > 0:
		return "some of its values cannot be read"
	case mentionsLabels && id.Namespace != "" && id.Namespace != "default" && p.find(manifest.ID{Kind: manifest.Namespace, Name: id.Namespace}) == nil:
		return "the labels of its namespace are not in Git"
	case isKyvernos && p.filters == "" && slices.Contains([]string{"kube-system", "kube-public", "kube-node-lease", "kyverno"}, id.Namespace):
		return "Kyverno leaves out this namespace by default"
	}
	return ""
}

// isFilteredOut reads entries of the form [KIND,NAMESPACE,NAME].
func (p *Plan) isFilteredOut(id manifest.ID) bool {
	for entry := range strings.SplitSeq(p.filters, "[") {
		entry, _, _ = strings.Cut(entry, "]")
		parts := strings.Split(strings.ReplaceAll(entry, " ", "")+",*,*", ",")
		isOfKind := parts[0] == "*/*" || manifest.MatchesAny(parts[:1], id.Kind)
		if isOfKind && manifest.MatchesAny(parts[1:2], id.Namespace) && manifest.MatchesAny(parts[2:3], id.Name) {
			return true
		}
	}
	return false
}
