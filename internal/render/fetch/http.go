package fetch

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"syscall"
	"time"

	"github.com/opencontainers/go-digest"
	"oras.land/oras-go/v2/registry/remote/retry"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

// StallTimeout is how long a server may stay silent.
const StallTimeout = 20 * time.Second

// HTTP returns the client that trusts, and presents, the certificates of a login.
func (c *Client) HTTP(login source.Login) (*http.Client, error) {
	return c.clients.Do(cache.KeyOf("client", login.CA, login.Cert, login.Key, login.SkipVerify, login.Untrusted), func() (*http.Client, error) {
		secure, err := tlsConfig(login)
		if err != nil {
			return nil, err
		}
		transport := c.newTransport(secure, login.Untrusted)
		policy := &retry.GenericPolicy{
			Retryable: worthRetrying, Backoff: retry.DefaultBackoff,
			MinWait: 100 * time.Millisecond, MaxWait: 10 * time.Second, MaxRetry: 4,
		}
		return &http.Client{
			Transport:     &retry.Transport{Base: transport, Policy: func() retry.Policy { return policy }},
			CheckRedirect: keepLoginAtHome,
			Timeout:       c.Timeout,
		}, nil
	})
}

func (c *Client) newTransport(secure *tls.Config, untrusted bool) guardedTransport {
	through := func(dialer *net.Dialer) *http.Transport {
		return &http.Transport{
			DialContext: impatiently(dialer), TLSClientConfig: secure.Clone(),
			ForceAttemptHTTP2: true, MaxIdleConnsPerHost: 8, IdleConnTimeout: StallTimeout / 2,
		}
	}
	proxied := through(&net.Dialer{Timeout: StallTimeout})
	proxied.Proxy = http.ProxyFromEnvironment
	return guardedTransport{direct: through(c.guardedDialer(untrusted)), proxied: proxied, client: c, untrusted: untrusted}
}

func tlsConfig(login source.Login) (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: login.SkipVerify} //nolint:gosec // only where the source says insecure
	if login.CA != "" {
		pool, err := x509.SystemCertPool()
		if err != nil {
			pool = x509.NewCertPool()
		}
		if !pool.AppendCertsFromPEM([]byte(login.CA)) {
			return nil, errors.New("its CA certificate is not valid PEM")
		}
		config.RootCAs = pool
	}
	if login.Cert != "" {
		pair, err := tls.X509KeyPair([]byte(login.Cert), []byte(login.Key))
		if err != nil {
			return nil, fmt.Errorf("its client certificate: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// worthRetrying leaves out timeouts, which would multiply the wait for a server that stalls.
func worthRetrying(response *http.Response, err error) (bool, error) {
	if err != nil {
		return errors.Is(err, syscall.ECONNRESET) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF), nil
	}
	return response.StatusCode == http.StatusTooManyRequests || response.StatusCode >= 500, nil
}

// keepLoginAtHome is stricter than net/http, which passes a login on to subdomains and other ports.
func keepLoginAtHome(request *http.Request, via []*http.Request) error {
	if len(via) >= 10 {
		return errors.New("too many redirects")
	}
	if !SameOrigin(request.URL, via[0].URL) {
		request.Header.Del("Authorization")
		request.Header.Del("Referer")
	}
	return nil
}

// SameOrigin reports whether two URLs have one scheme, host and port.
func SameOrigin(a, b *url.URL) bool { return a.Scheme == b.Scheme && a.Host == b.Host }

func impatiently(dialer *net.Dialer) func(ctx context.Context, network, address string) (net.Conn, error) {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		connection, err := dialer.DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return impatientConn{connection}, nil
	}
}

// impatientConn gives up when nothing moves in either direction.
type impatientConn struct{ net.Conn }

func (c impatientConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(StallTimeout)) // a closed connection fails below
	return c.Conn.Read(p)
}

func (c impatientConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(StallTimeout))
	return c.Conn.Write(p)
}

// Get downloads at most limit bytes, and never uses the cache.
func (c *Client) Get(ctx context.Context, address string, login source.Login, limit int64) ([]byte, error) {
	return c.get(ctx, address, login, limit, http.Header{})
}

// GetArchive keeps the bytes as they are sent, since some servers call an archive's own compression its encoding.
func (c *Client) GetArchive(ctx context.Context, address string, login source.Login) ([]byte, error) {
	return c.get(ctx, address, login, source.MaxArchiveSize, http.Header{"Accept-Encoding": {"identity"}})
}

func (c *Client) get(ctx context.Context, address string, login source.Login, limit int64, header http.Header) ([]byte, error) {
	client, err := c.HTTP(login)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, Anonymous(address), nil)
	if err != nil {
		return nil, errors.New("not a valid URL")
	}
	request.Header = header
	if login = login.OrFrom(address); cmp.Or(login.Username, login.Password) != "" {
		request.SetBasicAuth(login.Username, login.Password)
	}
	request.Header.Set("User-Agent", UserAgent)
	c.Kit.Log.Debug("download", "url", request.URL.Host+request.URL.Path)
	response, err := client.Do(request)
	if err != nil {
		return nil, WithoutRequest(err)
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotFound {
		return nil, fmt.Errorf("%s: %w", request.URL.Path, ErrNotFound)
	}
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: the server answered %d %s", request.URL.Path, response.StatusCode, http.StatusText(response.StatusCode))
	}
	return ReadAtMost(response.Body, response.ContentLength, limit)
}

// ErrNotFound is the one failure that is an answer.
var ErrNotFound = errors.New("the server answered 404 Not Found")

// NotFound is an ErrNotFound in other words.
type NotFound string

func (e NotFound) Error() string { return string(e) }

// Is makes it an ErrNotFound.
func (NotFound) Is(target error) bool { return target == ErrNotFound }

// UserAgent names this program to servers.
const UserAgent = "kubectl-flux-local"

// WithoutRequest drops the URL from an error: after a redirect it may carry a signed token.
func WithoutRequest(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}

// ReadAtMost refuses a body that is announced as, or turns out to be, larger than limit.
func ReadAtMost(body io.Reader, announced, limit int64) ([]byte, error) {
	overLimit := fmt.Errorf("%w: the download is larger than %d MiB", manifest.ErrLimit, limit>>20)
	if announced > limit {
		return nil, overLimit
	}
	data, err := io.ReadAll(io.LimitReader(body, limit+1))
	if err != nil {
		return nil, fmt.Errorf("the download broke off: %w", err)
	}
	if int64(len(data)) > limit {
		return nil, overLimit
	}
	return data, nil
}

// Download gets one file that is never cached, such as a release of a tool.
func (c *Client) Download(ctx context.Context, address string) ([]byte, error) {
	data, err := c.GetArchive(ctx, address, source.Login{})
	if err != nil {
		return nil, &Error{URL: secret.WithoutLogin(address), Err: err}
	}
	return data, nil
}

// Verify checks a download against its digest.
func Verify(data []byte, want digest.Digest) error {
	if want.Validate() != nil || want.Algorithm().FromBytes(data) != want {
		return fmt.Errorf("the download does not match its digest %s", want)
	}
	return nil
}
