package git

import "testing"

func FuzzBlobIsRefusedOrTakenWhole(f *testing.F) {
	f.Add([]byte("abc blob 2\nhi\nabd missing\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		blobs := map[string][]byte{}
		if rest, err := takeBlob(data, blobs); err == nil && (len(blobs) != 1 || len(rest) >= len(data)) {
			t.Errorf("blobs %q, rest %q", blobs, rest)
		}
	})
}
