package bucket

import (
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

func TestWhoGetsTheUsersKeys(t *testing.T) {
	t.Setenv("AWS_ACCESS_KEY_ID", "user")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "hunter2")
	t.Setenv("AWS_ENDPOINT_URL_S3", "")
	for _, c := range []struct {
		own, endpoint string
		login         source.Login
		want          string
	}{
		{"", "s3.amazonaws.com", source.Login{}, "user"},
		{"", "s3.eu-west-1.amazonaws.com", source.Login{}, "user"},
		{"", "s3.amazonaws.com", source.Login{Untrusted: true}, ""},
		{"", "s3.amazonaws.com.example.com", source.Login{}, ""},
		{"", "store.example.com", source.Login{Username: "source", Password: "secret"}, "source"},
		{"https://store.example.com", "store.example.com", source.Login{}, "user"},
		{"https://store.example.com", "s3.amazonaws.com", source.Login{}, ""},
	} {
		t.Setenv("AWS_ENDPOINT_URL", c.own)
		got, err := keysFor(source.BucketSpec{Endpoint: c.endpoint, BucketName: "plans"}, c.login).GetWithContext(nil)
		if err != nil || got.AccessKeyID != c.want {
			t.Errorf("%+v: %q, %v", c, got.AccessKeyID, err)
		}
	}
}
