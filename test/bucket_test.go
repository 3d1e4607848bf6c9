package test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	signer "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/modeltest"
)

func TestABucketIsReadFromARealServer(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, nil)
	probe := httptest.NewServer(nil)
	endpoint := probe.Listener.Addr().String()
	probe.Close()
	server := s.command("minio", "server", "--quiet", "--address", endpoint, s.work+"/s3")
	server.Env = append(server.Env, "MINIO_ROOT_USER=reader", "MINIO_ROOT_PASSWORD=hunter2hunter2", "MINIO_BROWSER=off", "MINIO_UPDATE=off")
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = server.Process.Kill(), server.Wait() }()
	put := func(name, text string) bool {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPut, "http://"+endpoint+"/fleet"+name, strings.NewReader(modeltest.Expand(text)))
		request.Header.Set("X-Amz-Content-Sha256", "UNSIGNED-PAYLOAD")
		credentials := aws.Credentials{AccessKeyID: "reader", SecretAccessKey: "hunter2hunter2"}
		_ = signer.NewSigner(func(o *signer.SignerOptions) { o.DisableURIPathEscaping = true }).SignHTTP(t.Context(), credentials, request, "UNSIGNED-PAYLOAD", "s3", "us-east-1", time.Now())
		response, err := http.DefaultClient.Do(request)
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	}
	eventually(t, "the server takes a bucket", func() bool { return put("", "") })
	if !put("/deploy/a%20b%2Bc.yaml", "@cm from-bucket a: b") || !put("/deploy/old.yaml", "@cm ignored a: b") {
		t.Fatal("the upload failed")
	}
	declare := func(password string) {
		s.write(map[string]string{"apps/all.yaml": "@Bucket files endpoint: '" + endpoint + "', bucketName: fleet, prefix: deploy/, insecure: true, ignore: old.yaml, secretRef: {name: login}\n" +
			"@ks files ./deploy sourceRef: {kind: Bucket, name: files}\n" + password})
	}

	// The user's own keys do not go to a host that only the manifest names.
	declare("")
	s.env = append(s.env, "AWS_ACCESS_KEY_ID=reader", "AWS_SECRET_ACCESS_KEY=hunter2hunter2")
	if got := s.exec(plugin, "build"); got.status != 0 || !strings.Contains(got.stderr, "cannot be fetched from here") {
		t.Errorf("with no login: %+v", got)
	}
	declare("@secret flux-system/login accesskey: reader, secretkey: wrongwrong")
	s.fails("build", "403 Forbidden")
	declare("@secret flux-system/login accesskey: reader, secretkey: hunter2hunter2")
	for _, flags := range [][]string{{"build"}, {"build", "--offline"}} {
		if got := s.must(plugin, flags...); !strings.Contains(got, "from-bucket") || strings.Contains(got, "name: ignored") {
			t.Errorf("%v gives\n%s", flags, got)
		}
	}
	declare("")
	s.env = append(s.env, "AWS_ENDPOINT_URL=http://"+endpoint)
	wantText(t, s.must(plugin, "build", "--no-cache"), "from-bucket")
}
