package secret

import "testing"

func TestWithoutLogin(t *testing.T) {
	for address, want := range map[string]string{
		"https://me:secret@example.com/a":        "https://example.com/a",
		"https://token@example.com":              "https://example.com",
		"https://me:one/two@example.com/a":       "https://example.com/a",
		"https://me:123/two@example.com:8443/a":  "https://example.com:8443/a",
		"https://me:one@two/three@127.0.0.1:1/a": "https://127.0.0.1:1/a",
		"https://first.last:one/two@example.com": "https://example.com",
		"https://me:one/two@gitea/a":             "https://gitea/a",
		"https://me:one?two#three@example.com/a": "https://example.com/a",
		"https://one/two@example.com/a":          "https://example.com/a",
		"https://robot:7/two@charts:8080/x":      "https://charts:8080/x",
		"https://first.last:42/two@example.com":  "https://example.com",
		"amqp://app:/two@rabbit/x":               "amqp://rabbit/x",
		"amqp://app:$one/two@rabbit":             "amqp://rabbit",
		"amqp://app:one@two/three@rabbit":        "amqp://rabbit",
		"amqp://app:one/@rabbit":                 "amqp://rabbit",
		"ssh://git:secret@example.com/a":         "ssh://example.com/a",

		"ssh://git@example.com/a":            "",
		"https://example.com/@scope/a":       "",
		"https://example.com:8443/@scope/a":  "",
		"https://example.com/me@example.org": "",
		"oci://registry:5000/a@sha256:ab":    "",
		"https://mirror:${PORT}/a@1.2.3":     "",
		"git@example.com:a/b":                "",
	} {
		if want == "" {
			want = address
		}
		if got := WithoutLogin(address); got != want {
			t.Errorf("%s: got %s, want %s", address, got, want)
		}
	}
}

func TestReplaceLogins(t *testing.T) {
	const text = `see "https://a:b/c@x.io/d", or amqp://e:f@one,amqp://g:h'i>j@two; mail me@x.io`
	const want = `see "https://*@x.io/d", or amqp://*@one,amqp://*@two; mail me@x.io`
	if got := ReplaceLogins(text, func(string) string { return "*" }); got != want {
		t.Error(got)
	}
}
