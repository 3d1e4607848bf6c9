package secret

import (
	"regexp"
	"strings"
	"sync"
)

// This file finds the logins in URLs, in order to hide them. A request goes by url.Parse, as Flux's does.

// The patterns are compiled on first use, to keep start-up short.
var (
	// knownHost is a host, and perhaps a port.
	knownHost = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?i)(localhost|\[[0-9a-f:.]+\]|\d+(\.\d+){3}|([\w-]+\.)+[a-z][\w-]*\.?)(:\d*)?$`)
	})
	oddPort = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`:\d*[^\d:$][^:]*$`) })
	// revision is what follows an @ in a path: a digest or a version.
	revision = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(sha\d+:\w*|v?\d+(\.\d+){0,2}([-+].*)?)?$`) })
	// A quote or a bracket ends a URL, unless it stands in a password.
	urlInText = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`[A-Za-z][\w+.-]*://([^\s"'<>/]*:[^\s"]*|[^\s"'<>]*)@[^\s"'<>]*`)
	})
)

// SplitLogin parts a URL around its user and password, even if it does not parse. The login is "" if it has none.
func SplitLogin(address string) (scheme, login, rest string) {
	name, rest, found := strings.Cut(address, "://")
	if !found {
		return "", "", address
	}
	at := endOfLogin(rest)
	isSSHUser := at >= 0 && name == "ssh" && !strings.Contains(rest[:at], ":")
	if at < 0 || isSSHUser {
		return name + "://", "", rest
	}
	return name + "://", rest[:at], rest[at+1:]
}

// endOfLogin is the place of the @ before the host, or -1. A password that is not escaped may hold a / and an @
// of its own, and then passes for a host and a port. In doubt, it is a password.
func endOfLogin(text string) int {
	hostAfter := func(at int) string {
		host, _, _ := strings.Cut(text[at+1:], "/")
		return host
	}
	first := hostAfter(-1)
	regular := strings.LastIndex(first, "@")
	mayHavePassword := strings.Contains(first, ":") && !strings.HasPrefix(first, "[")
	for at := len(text) - 1; at > len(first); at-- {
		if text[at] != '@' {
			continue
		}
		isScope := text[at-1] == '/' && !oddPort().MatchString(first)
		mayBeHost := !isScope && !revision().MatchString(hostAfter(at))
		isOnlyHost := knownHost().MatchString(hostAfter(at)) && !knownHost().MatchString(hostAfter(regular))
		if isOnlyHost || mayHavePassword && mayBeHost {
			return at
		}
	}
	return regular
}

// WithoutLogin is a URL as it may be shown.
func WithoutLogin(address string) string {
	scheme, _, rest := SplitLogin(address)
	return scheme + rest
}

// ReplaceLogins passes the login of each URL in a text through replace.
func ReplaceLogins(text string, replace func(login string) string) string {
	if !strings.Contains(text, "://") || !strings.Contains(text, "@") {
		return text
	}
	return urlInText().ReplaceAllStringFunc(text, func(address string) string {
		// Several URLs may stand in a list, with no space between them.
		var shown strings.Builder
		for _, one := range splitURLs(address) {
			scheme, login, rest := SplitLogin(one)
			if login != "" {
				rest = replace(login) + "@" + rest
			}
			shown.WriteString(scheme + rest)
		}
		return shown.String()
	})
}

// splitURLs cuts a text before each :// but the first.
func splitURLs(text string) []string {
	parts := strings.Split(text, "://")
	urls := []string{parts[0] + "://" + parts[1]}
	for _, part := range parts[2:] {
		urls = append(urls, "://"+part)
	}
	return urls
}
