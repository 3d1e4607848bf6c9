package helmrepo

import "testing"

func FuzzIndexIsRefusedOrUnderstood(f *testing.F) {
	f.Add([]byte("apiVersion: v1\nentries:\n  a: [{version: 1.10, urls: [a.tgz]}, null, 7]\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if index, err := parseIndex(data); (index == nil) == (err == nil) {
			t.Errorf("index %v, %v", index, err)
		}
	})
}
