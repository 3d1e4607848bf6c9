package test

import (
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/modeltest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

func TestABucketIsReadFromARealServer(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, nil)
	probe := httptest.NewServer(nil)
	endpoint := probe.Listener.Addr().String()
	probe.Close()
	server := s.command("minio", "server", "--quiet", "--address", endpoint, s.work+"/s3")
	server.Env = append(server.Env, "MINIO_ROOT_USER=reader", "MINIO_ROOT_PASSWORD=hunter2hunter2", "MINIO_SITE_REGION=eu-north-1", "MINIO_BROWSER=off", "MINIO_UPDATE=off")
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = server.Process.Kill(), server.Wait() }()
	s3, err := minio.New(endpoint, &minio.Options{Creds: credentials.NewStaticV4("reader", "hunter2hunter2", ""), Region: "eu-north-1", MaxRetries: 1})
	if err != nil {
		t.Fatal(err)
	}
	eventually(t, "the server takes a bucket", func() bool { return s3.MakeBucket(t.Context(), "fleet", minio.MakeBucketOptions{}) == nil })
	// The large one could not be downloaded, and the rules at the root count although they lie outside the prefix.
	for name, text := range map[string]string{
		"deploy/a b+c.yaml": modeltest.Expand("@cm from-bucket a: b"), "deploy/old.yaml": modeltest.Expand("@cm ignored a: b"),
		"deploy/large.yaml": strings.Repeat("#", source.MaxFileSize+1), ".sourceignore": "large.yaml\n",
	} {
		if _, err := s3.PutObject(t.Context(), "fleet", name, strings.NewReader(text), int64(len(text)), minio.PutObjectOptions{}); err != nil {
			t.Fatal(err)
		}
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
	s.env = append(s.env, "AWS_ACCESS_KEY_ID=unrelated")
	if got := s.exec(plugin, "build", "--no-cache"); got.status != 0 || !strings.Contains(got.stderr, "cannot be fetched from here") {
		t.Errorf("with keys for something else: %+v", got)
	}
}
