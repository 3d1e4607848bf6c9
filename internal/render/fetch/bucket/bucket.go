// Package bucket gets the files of a Bucket from S3, or from a server that speaks its protocol, with source-controller's own client.
package bucket

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"regexp"
	"strings"

	"github.com/fluxcd/pkg/sourceignore"
	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
)

const maxObjects = 200_000

// keysFor are those of the source's Secret, or else the user's own. Those go only to S3 itself, or to the user's own endpoint.
// No other provider is asked, so nothing reaches for a machine's role.
func keysFor(s source.BucketSpec, login source.Login) *credentials.Credentials {
	if login.Username != "" {
		return credentials.NewStaticV4(login.Username, login.Password, "")
	}
	isOwn := regexp.MustCompile(`^s3([.-](dualstack\.)?[a-z]{2}(-[a-z]+)+-\d)?\.amazonaws\.com$`).MatchString(s.Endpoint) && !s.Insecure
	if own := cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL")); own != "" {
		isOwn = strings.HasPrefix(s.URL(), strings.TrimRight(own, "/")+"/")
	}
	if !isOwn || login.Untrusted {
		return credentials.NewStaticV4("", "", "")
	}
	return credentials.NewStaticV4(os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY"), os.Getenv("AWS_SESSION_TOKEN"))
}

// listing is what a bucket holds below the prefix, and the ignore rules at its root.
type listing struct {
	Objects []object
	Rules   []byte
}

type object struct {
	Key, ETag string
	Size      int64
}

type client struct {
	*fetch.Client
	s3    *minio.Client
	spec  source.BucketSpec
	login source.Login
}

// Fetch returns the objects below the prefix, each cached by its ETag. One that the ignore rules leave out is not downloaded, and is empty.
func Fetch(ctx context.Context, fetcher *fetch.Client, spec source.BucketSpec, login source.Login) (*source.Tree, error) {
	return fetcher.Once(ctx, spec.URL(), login, spec, func(login source.Login) (*source.Tree, error) {
		plain, err := fetcher.HTTP(login)
		if err != nil {
			return nil, err
		}
		// The transport retries by itself.
		options := &minio.Options{Creds: keysFor(spec, login), Secure: !spec.Insecure, Region: spec.Region, Transport: asStored{plain.Transport}, MaxRetries: 1}
		s3, err := minio.New(spec.Endpoint, options)
		if err != nil {
			return nil, errors.New("the endpoint must be a host, with no scheme")
		}
		tree, err := client{fetcher, s3, spec, login}.fetch(ctx)
		if refused, isRefusal := errors.AsType[minio.ErrorResponse](err); isRefusal && refused.StatusCode != 0 { // its text could echo a login
			err = fmt.Errorf("the server answered %d %s", refused.StatusCode, http.StatusText(refused.StatusCode))
		}
		return tree, fetch.WithoutRequest(err)
	})
}

// asStored keeps net/http from unpacking an object that was stored compressed.
type asStored struct{ http.RoundTripper }

func (t asStored) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Accept-Encoding", "identity")
	return t.RoundTripper.RoundTrip(request)
}

func (c client) fetch(ctx context.Context) (*source.Tree, error) {
	text, err := c.Resolve(cache.KeyOf("bucket listing", c.spec), c.login, fetch.ThisRun, func() (string, error) { return c.list(ctx) })
	var listed listing
	if err == nil {
		err = json.Unmarshal([]byte(text), &listed)
	}
	if err != nil {
		return nil, err
	}
	kept, err := listed.tree(make([][]byte, len(listed.Objects))).Artifact(manifest.Bucket, manifest.SourceSpec{Ignore: c.spec.Ignore}, nil)
	if err != nil {
		return nil, err
	}
	var size int64
	for _, o := range listed.Objects {
		if kept.Has(o.Key) {
			size += o.Size
		}
	}
	if size > source.MaxArchiveSize {
		return nil, fmt.Errorf("%w: the bucket holds more than 256 MiB", manifest.ErrLimit)
	}
	contents, err := tools.Map(c.Kit, listed.Objects, func(o object) ([]byte, error) {
		if !kept.Has(o.Key) {
			return nil, nil
		}
		return c.Content(cache.KeyOf("bucket object", c.spec.URL(), o), c.login, func() ([]byte, error) { return c.get(ctx, o.Key) })
	})
	if err != nil {
		return nil, err
	}
	tree := listed.tree(contents)
	tree.Revision = cache.Fingerprint(text)
	return tree, nil
}

func (l listing) tree(contents [][]byte) *source.Tree {
	tree := source.NewTree(nil)
	for i, o := range l.Objects {
		tree.Add(o.Key, source.NewFile(contents[i]))
	}
	if l.Rules != nil {
		tree.Add(sourceignore.IgnoreFile, source.NewFile(l.Rules))
	}
	return tree
}

// list returns a listing as JSON.
func (c client) list(ctx context.Context) (string, error) {
	ctx, cancel := c.limited(ctx)
	defer cancel()
	var listed listing
	for o := range c.s3.ListObjectsIter(ctx, c.spec.BucketName, minio.ListObjectsOptions{Prefix: c.spec.Prefix, Recursive: true}) {
		switch {
		case o.Err != nil:
			return "", o.Err
		case len(listed.Objects) == maxObjects:
			return "", fmt.Errorf("%w: the bucket holds more than %d objects", manifest.ErrLimit, maxObjects)
		case fs.ValidPath(o.Key) && o.Key != sourceignore.IgnoreFile: // which the marker of a directory is not
			listed.Objects = append(listed.Objects, object{o.Key, o.ETag, o.Size})
		}
	}
	var err error
	if listed.Rules, err = c.get(ctx, sourceignore.IgnoreFile); err != nil && minio.ToErrorResponse(err).Code != minio.NoSuchKey {
		return "", err
	}
	data, err := json.Marshal(listed)
	return string(data), err
}

func (c client) get(ctx context.Context, key string) ([]byte, error) {
	ctx, cancel := c.limited(ctx)
	defer cancel()
	body, info, _, err := minio.Core{Client: c.s3}.GetObject(ctx, c.spec.BucketName, key, minio.GetObjectOptions{})
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return fetch.ReadAtMost(body, info.Size, source.MaxFileSize)
}

func (c client) limited(ctx context.Context) (context.Context, context.CancelFunc) {
	if c.Timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, c.Timeout)
}
