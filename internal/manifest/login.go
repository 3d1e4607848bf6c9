package manifest

import (
	"regexp"
	"strings"
	"sync"
)

// This file finds the logins in URLs, in order to hide them. A request goes by url.Parse, as Flux's does.

// The patterns are compiled on first use, to keep start-up short.
var (
	// knownHost is a host and port that cannot be a user and the start of a password.
	knownHost = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?i)(localhost|\[[0-9a-f:.]+\]|\d+(\.\d+){3}|([\w-]+\.)+[a-z][\w-]*\.?)(:\d*)?$`)
	})
	oddPort   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`:\d*[^\d:$][^:]*$`) })
	urlInText = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[A-Za-z][\w+.-]*://[^\s"'<>]*@[^\s"'<>]*`) })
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

// endOfLogin is the place of the @ before the host, or -1. A password that is not escaped may hold a / and an @ of its own.
func endOfLogin(text string) int {
	hostAfter := func(at int) string {
		host, _, _ := strings.Cut(text[at+1:], "/")
		return host
	}
	regular := strings.LastIndex(hostAfter(-1), "@")
	if knownHost().MatchString(hostAfter(regular)) {
		return regular
	}
	for at := regular + 1; at < len(text); at++ {
		if text[at] == '@' && knownHost().MatchString(hostAfter(at)) {
			return at
		}
	}
	if regular < 0 && oddPort().MatchString(hostAfter(-1)) {
		return strings.LastIndex(text, "@")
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
