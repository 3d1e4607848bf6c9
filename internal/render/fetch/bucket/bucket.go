// Package bucket gets the files of a Bucket from S3, or from a server that speaks its protocol.
package bucket

import (
	"cmp"
	"context"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	signer "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/smithy-go/encoding/httpbinding"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
)

const (
	maxObjects = 200_000
	// emptyBody is the SHA-256 of nothing.
	emptyBody = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
)

// Credentials are those of the source's Secret, or else the user's own. Those go only to S3 itself, or to the user's own endpoint.
func Credentials(s source.BucketSpec, login source.Login) aws.Credentials {
	if login.Username != "" {
		return aws.Credentials{AccessKeyID: login.Username, SecretAccessKey: login.Password}
	}
	isOwn := regexp.MustCompile(`^s3([.-](dualstack\.)?[a-z]{2}(-[a-z]+)+-\d)?\.amazonaws\.com$`).MatchString(s.Endpoint) && !s.Insecure
	if own := cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL")); own != "" {
		isOwn = strings.HasPrefix(s.URL(), strings.TrimRight(own, "/")+"/")
	}
	if !isOwn || login.Untrusted {
		return aws.Credentials{}
	}
	return aws.Credentials{AccessKeyID: os.Getenv("AWS_ACCESS_KEY_ID"), SecretAccessKey: os.Getenv("AWS_SECRET_ACCESS_KEY"), SessionToken: os.Getenv("AWS_SESSION_TOKEN")}
}

type object struct {
	Key, ETag string
	Size      int64
}

type client struct {
	*fetch.Client
	spec  source.BucketSpec
	login source.Login
}

// Fetch returns every object below the prefix. Each is cached by its ETag.
func Fetch(ctx context.Context, fetcher *fetch.Client, spec source.BucketSpec, login source.Login) (*source.Tree, error) {
	return fetcher.Once(ctx, spec.URL(), login, spec, func(login source.Login) (*source.Tree, error) {
		c := client{fetcher, spec, login}
		listing, err := c.Resolve(cache.KeyOf("bucket", spec), login, fetch.ThisRun, func() (string, error) { return c.list(ctx) })
		var objects []object
		if err == nil {
			err = json.Unmarshal([]byte(listing), &objects)
		}
		if err != nil {
			return nil, err
		}
		contents, err := tools.Map(c.Kit, objects, func(o object) ([]byte, error) {
			return c.Content(cache.KeyOf("bucket object", spec.URL(), o), login, func() ([]byte, error) { return c.get(ctx, o.Key, nil) })
		})
		tree := source.NewTree(nil)
		for i, o := range objects {
			tree.Add(o.Key, source.NewFile(contents[i]))
		}
		tree.Revision = cache.Fingerprint(listing)
		return tree, err
	})
}

// list returns the objects as JSON.
func (c client) list(ctx context.Context) (string, error) {
	var objects []object
	var size int64
	query := url.Values{"list-type": {"2"}, "prefix": {c.spec.Prefix}}
	for range maxObjects {
		var page struct {
			XMLName               xml.Name `xml:"ListBucketResult"`
			Contents              []object
			NextContinuationToken string
		}
		data, err := c.get(ctx, "", query)
		if err == nil {
			err = xml.Unmarshal(data, &page)
		}
		if err != nil {
			return "", err
		}
		for _, o := range page.Contents {
			if fs.ValidPath(o.Key) { // which the marker of a directory is not
				objects = append(objects, o)
				size += o.Size
			}
		}
		if size > source.MaxArchiveSize || len(objects) > maxObjects {
			break
		}
		if page.NextContinuationToken == "" {
			data, err := json.Marshal(objects)
			return string(data), err
		}
		query.Set("continuation-token", page.NextContinuationToken)
	}
	return "", fmt.Errorf("%w: the bucket holds more than 256 MiB or %d objects", manifest.ErrLimit, maxObjects)
}

func (c client) get(ctx context.Context, key string, query url.Values) ([]byte, error) {
	address := c.spec.URL() + "/" + httpbinding.EscapePath(key, false) + "?" + strings.ReplaceAll(query.Encode(), "+", "%20")
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, errors.New("the endpoint must be a host, with no scheme")
	}
	request.Header.Set("Accept-Encoding", "identity")
	if credentials := Credentials(c.spec, c.login); credentials.HasKeys() {
		request.Header.Set("X-Amz-Content-Sha256", emptyBody)
		asItIs := func(options *signer.SignerOptions) { options.DisableURIPathEscaping = true }
		err = signer.NewSigner(asItIs).SignHTTP(ctx, credentials, request, emptyBody, "s3", cmp.Or(c.spec.Region, "us-east-1"), time.Now())
	}
	plain, clientErr := c.HTTP(c.login)
	if err := errors.Join(err, clientErr); err != nil {
		return nil, err
	}
	stayingHome := *plain // a redirect would take the session's token along
	stayingHome.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := stayingHome.Do(request)
	if err != nil {
		return nil, fetch.WithoutRequest(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return fetch.ReadAtMost(response.Body, response.ContentLength, source.MaxFileSize)
}
