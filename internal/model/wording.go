package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
)

// This file is the one place where reasons become sentences. Nothing reads them back.

func (s Skip) Error() string { return s.During + s.cause() }

func (s Skip) cause() string {
	switch s.Cause {
	case NotCached:
		return s.Name + " is not in the cache, and --offline is set"
	case AddressUnknown:
		return fmt.Sprintf("the address or version of %s comes from a value that is not in Git", s.Name)
	case AddressRefused:
		return s.Name + " is not fetched: " + s.Detail
	case AddressUntrusted:
		return fmt.Sprintf("%s is new in an untrusted change, so it gets no login and no private address, and could not be fetched: %s", s.Name, s.Detail)
	case SourceUnfetchable:
		return fmt.Sprintf("%s cannot be fetched from here; give it a directory with --map-source %s=DIR", s.Object, s.Object.Name)
	case SourceUndeclared:
		return fmt.Sprintf("its source %s is not declared in this cluster; --map-source %s=DIR or --assume supplies it", s.Object, s.Object.Name)
	case SourceUnrendered:
		return fmt.Sprintf("its source %s comes from a Kustomization that did not render", s.Object)
	case SourceNotChosen:
		return fmt.Sprintf("its source %s is not among --sources", s.Object)
	case PathMissing:
		return fmt.Sprintf("its path %s does not exist", s.Name)
	case ChartMissing:
		return fmt.Sprintf("its chart %s does not exist", s.Name)
	case InputsUnrendered:
		return "its inputs may come from a Kustomization that did not render"
	case InputsNotInGit:
		return fmt.Sprintf("its inputs come from %s, which is not in Git; --assume supplies it", s.Object)
	case InputsFromCluster:
		return fmt.Sprintf("its inputs come from %s, whose type %s is known only in a cluster", s.Object, s.Name)
	case StandInRefused:
		return "it depends on a value that is not in Git: " + s.Detail
	case ChartNeedsCluster:
		return fmt.Sprintf("chart %s looks up objects in the cluster, and fails without them: %s", s.Name, s.Detail)
	case ChartsOff:
		return "--no-enable-helm leaves its chart unrendered"
	case ChartLacksValues:
		return fmt.Sprintf("chart %s needs values that are not in Git: %s", s.Name, s.Detail)
	}
	return ""
}

func (n Note) String() string {
	switch n.Kind {
	case VariableEncrypted:
		return fmt.Sprintf("the variable %s is encrypted or secret, so its value is a stand-in; --var supplies one", n.Name)
	case VariablesNotInGit:
		return fmt.Sprintf("%s is not in Git, so its variables take their defaults or get stand-ins; --var and --assume supply them", n.Object)
	case ValuesNotInGit:
		return fmt.Sprintf("%s is not in Git, so %s", n.Object, inPlaceOfValues(n.Detail))
	case ValuesUnreadable:
		return fmt.Sprintf("the value of %s in %s is not readable, so %s", n.Name, n.Object, inPlaceOfValues(n.Detail))
	case ValuesEncrypted:
		return fmt.Sprintf("%s %s is encrypted, so its values are stand-ins", n.Object.Kind, n.Object.Name)
	case ValuesPreserved:
		return "upgrade.preserveValues keeps values from earlier releases, which cannot be known here"
	case ReleaseEncrypted:
		return "it is encrypted, so some of its values are stand-ins"
	case ObjectEncrypted:
		return fmt.Sprintf("%s is encrypted, so its values are approximate", n.Object)
	case PatchEncrypted:
		return fmt.Sprintf("the patch %s is encrypted, so what it sets is approximate", n.Name)
	case FileEncrypted:
		return fmt.Sprintf("Secret %s holds an encrypted file, so its keys and any hash suffix may differ in the cluster", n.Object.Name)
	case RootGuessed:
		return fmt.Sprintf("no cluster has its root in %s, so it is built without what its owner adds, such as a namespace; leave out --path to get that", n.Name)
	case KubeVersionAssumed:
		return fmt.Sprintf("its chart reads the version of Kubernetes, which Git does not state, so %s is assumed; --kube-version sets it", n.Name)
	case LookupEmpty:
		return "its chart uses lookup, which finds nothing here, so the cluster may get other objects"
	case Unsettled:
		return "its references lead back to its own output and never settle, so this is one of several outcomes"
	case RemoteUnitsUnfollowed:
		return "Flux objects that it applies to another cluster are not followed"
	case ChartUnitUnfollowed:
		return fmt.Sprintf("its chart holds %s, which is not followed", n.Object)
	case SchemaRefusesGuess:
		return "rendered without the chart's schema, which refuses the stand-ins or missing values"
	case SchemaRefersOutside:
		return "rendered without the chart's schema, which refers to files outside the chart"
	case SchemaUnfetched:
		return "its values are not checked, since a part of the chart's schema could not be had: " + n.Detail
	case UpgradeUnchecked:
		return "its upgrade is rendered without the chart's own checks, which look things up in the cluster"
	case FieldUnknown:
		return fmt.Sprintf("spec.%s is not a known field, and is left out of the build%s", n.Name, phrase.Suggesting(n.Detail))
	case LinkLeftOut:
		return n.Name + " is a symbolic link, which Flux leaves out"
	case APIVersionOld:
		return n.Name + " is an old API version; it is read as the current one"
	case FieldsTooNew:
		return fmt.Sprintf("%s need Flux 2.9, but the cluster runs %s", n.Name, n.Detail)
	case NotDecrypted:
		return fmt.Sprintf("%s is encrypted, but the Kustomization has no spec.decryption, so Flux applies nothing", n.Object)
	case OwnVariables:
		return fmt.Sprintf("it takes variables from %s, which it applies itself, so it fails unless that exists already; make the entry optional", n.Object)
	case FileIsUTF16:
		return n.Name + " is UTF-16, of which Flux reads only the first document; save it as UTF-8"
	case MetadataNoText:
		return fmt.Sprintf("%s: %s.%s is not a string, so Flux may drop all the other %s; quote it", n.Object, n.Name, n.Detail, n.Name)
	}
	return ""
}

func inPlaceOfValues(targetPath string) string {
	if targetPath == "" {
		return "its values are left out"
	}
	return targetPath + " is a stand-in"
}

// Doubt words what stays unknown if a question has no answer.
func (q Question) Doubt(answer Answer) string { return q.doubt(answer) + ": " + answer.Why }

func (q Question) doubt(answer Answer) string {
	switch q.WhatIf {
	case Mixes:
		return "it may run " + cmp.Or(answer.Unknown.String(), "any mix of its old and new inputs") + ", and what that prunes is not known"
	case OldChart:
		return "it may run its new values on the old chart, and what that gives is not known"
	case Frozen:
		return "its random values may hide an edit, since it does not render with them held still"
	}
	return "what an upgrade of it gives is not known"
}

// String is such as "its old spec on the new files".
func (m Mix) String() string {
	if len(m.Old) == 0 {
		return partsIn(m.New, "new")
	}
	return partsIn(m.Old, "old") + " on " + partsIn(m.New, "new")
}

func partsIn(parts []Part, age string) string {
	var names []string
	for _, part := range parts {
		switch {
		case part.IsPassing && part.Kind == OwnSpec:
			names = append(names, "a spec that its owner makes from a mix of old and new inputs")
		case part.IsPassing:
			names = append(names, part.ID.String()+" as its owner makes it from a mix of old and new inputs")
		case part.IsAbsent:
			names = append(names, "a cluster without "+part.ID.String())
		case part.Kind == OwnSpec:
			names = append(names, "its "+age+" spec")
		case part.Kind == SourceFiles:
			names = append(names, "the "+age+" files")
		default:
			names = append(names, "the "+age+" "+part.ID.String())
		}
	}
	return strings.Join(slices.Compact(names), " and ")
}

// Why says why a unit did not render, or is "". A failure that names no file is given the file that declares the unit.
func (u *Unit) Why() string {
	if u.State == Skipped {
		return u.Skip.Error()
	}
	placed := slices.ContainsFunc(u.Failure.Faults, func(fault Fault) bool { return fault.File != "" })
	needsFile := u.State == Failed && !placed && u.Failure.Blame != Machine
	if needsFile && u.File != "" {
		return u.File + ": " + u.Failure.Message
	}
	return u.Failure.Message
}

// NoteLines words the notes of these units. One that several share is given once.
func NoteLines(units []*Unit) []string {
	const namesShown = 3
	var lines phrase.Groups[string]
	for _, u := range units {
		for _, note := range u.Notes {
			lines.Add(note.String(), u.ID.String())
		}
	}
	return ledByNames(lines, namesShown)
}

// ReasonLines words why these units did not render. A reason that several share is given once.
func ReasonLines(units []*Unit) []string {
	var lines phrase.Groups[string]
	for _, u := range units {
		lines.Add(u.Why(), u.ID.String())
	}
	return ledByNames(lines, len(units))
}

func ledByNames(groups phrase.Groups[string], limit int) []string {
	var lines []string
	for text, names := range groups.All() {
		lines = append(lines, phrase.FirstNames(slices.Compact(names), limit)+": "+text)
	}
	return lines
}
