package oci

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"

	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/parallel"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

// This file asks registries whether container images exist, and for which platforms.
// A HEAD request tells the first, and Docker Hub does not count it as a pull. The second takes a GET, so it is kept by digest.

const lookUpsAtOnce = 4

// LookUp answers each question. Whatever keeps a registry from answering leaves an image not checked.
func (c *Client) LookUp(ctx context.Context, questions []model.ImageQuestion) []model.ImageFacts {
	answers := make([]model.ImageFacts, len(questions))
	var givenUp sync.Map // why a registry is asked no more
	parallel.Each(lookUpsAtOnce, questions, func(i int, question model.ImageQuestion) {
		answers[i] = model.ImageFacts{Reference: question.Reference, State: model.ImageNotChecked}
		registry := manifest.ParseImage(question.Reference).Whole().Registry()
		earlier, isGivenUp := givenUp.Load(registry)
		switch {
		case question.Unaskable != "":
			answers[i].Reason = question.Unaskable
		case c.Offline:
			answers[i].Reason = "the run is offline"
		case isGivenUp:
			answers[i].Reason = fmt.Sprint(earlier)
		default:
			err := c.lookUp(ctx, question, &answers[i])
			if answers[i].Reason = reasonOf(err); isOutOfReach(err) {
				givenUp.Store(registry, answers[i].Reason)
			}
		}
	})
	return answers
}

func isOutOfReach(err error) bool {
	refused, isRefusal := errors.AsType[*errcode.ErrorResponse](err)
	failed, isOfNetwork := errors.AsType[net.Error](err)
	return isRefusal && refused.StatusCode == http.StatusTooManyRequests || isOfNetwork && failed.Timeout()
}

func reasonOf(err error) string {
	failed, isOfNetwork := errors.AsType[net.Error](err)
	switch {
	case err == nil:
		return ""
	case errors.Is(err, fetch.ErrPrivate): // the rest of the message would name the address
		return fetch.ErrPrivate.Error()
	case isOfNetwork && failed.Timeout():
		return "the registry did not answer in time"
	}
	if _, isUnreachable := errors.AsType[*net.OpError](err); isUnreachable && !errors.Is(err, fetch.ErrLinkLocal) {
		return "the registry cannot be reached"
	}
	return describeRegistry(err).Error()
}

func (c *Client) lookUp(ctx context.Context, question model.ImageQuestion, facts *model.ImageFacts) error {
	image := manifest.ParseImage(question.Reference).Whole()
	address := "oci://" + image.Repository
	login := source.Login{Untrusted: !question.IsKnown && !c.Trust.Allows(address)}
	repository, err := c.repository(manifest.SourceSpec{URL: address}, login)
	if err != nil {
		return errors.New("it is no valid reference")
	}
	version := cmp.Or(image.Digest, image.Tag) // a runtime ignores the tag beside a digest
	sum, err := c.Resolve(cache.KeyOf("image", address, version), login, fetch.Lifetime(image.Tag), func() (string, error) {
		described, err := repository.Resolve(ctx, version)
		return described.Digest.String(), err
	})
	if errors.Is(err, errdef.ErrNotFound) {
		if login.Untrusted {
			return errors.New("it was not found without a login")
		}
		if err = ping(ctx, repository); err == nil {
			facts.State = model.ImageAbsent
		}
		return err
	} else if err != nil {
		return err
	}
	if facts.State = model.ImagePresent; !question.WantsPlatforms {
		return nil
	}
	data, err := c.Content(cache.KeyOf("image platforms", address, sum), login, func() ([]byte, error) {
		platforms, err := platformsOf(ctx, repository, digest.Digest(sum))
		return []byte(strings.Join(platforms, " ")), err
	})
	facts.Platforms = strings.Fields(string(data))
	return err
}

// ping tells a registry's 404 from that of any other web server.
func ping(ctx context.Context, repository *remote.Repository) error {
	registry := remote.Registry{RepositoryOptions: remote.RepositoryOptions{Client: repository.Client, Reference: repository.Reference}}
	err := registry.Ping(ctx)
	if errors.Is(err, errdef.ErrNotFound) {
		return errors.New("its host does not answer as a registry")
	}
	if _, isRefusal := errors.AsType[*errcode.ErrorResponse](err); isRefusal { // a token may be good for one repository only
		return nil
	}
	return err
}

// platformsOf reads an index, or else the configuration of a single image.
func platformsOf(ctx context.Context, repository *remote.Repository, sum digest.Digest) ([]string, error) {
	data, _, err := fetchManifest(ctx, repository, sum.String())
	if err != nil {
		return nil, err
	}
	var parsed struct {
		Manifests []ocispec.Descriptor
		Config    ocispec.Descriptor
	}
	if err := json.Unmarshal(data, &parsed); err != nil {
		return nil, fmt.Errorf("corrupt manifest: %w", err)
	}
	if len(parsed.Manifests) == 0 {
		single := ocispec.Descriptor{Platform: &ocispec.Platform{}}
		if data, err = fetchBlob(ctx, repository, parsed.Config, maxManifestSize); err != nil {
			return nil, err
		}
		if err := json.Unmarshal(data, single.Platform); err != nil {
			return nil, fmt.Errorf("corrupt configuration: %w", err)
		}
		parsed.Manifests = append(parsed.Manifests, single)
	}
	var platforms []string
	for _, image := range parsed.Manifests {
		if p := image.Platform; p != nil && p.OS != "" && p.OS != "unknown" { // an attestation has that
			platforms = append(platforms, model.Platform(p.OS+"/"+p.Architecture+"/"+p.Variant))
		}
	}
	return lists.Set(platforms), nil
}
