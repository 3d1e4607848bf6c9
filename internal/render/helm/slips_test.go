package helm

import "testing"

func TestOnlyTheSlipsAreKept(t *testing.T) {
	const choice = "web:\n- at '/d': 'oneOf' failed, none matched\n"
	for _, c := range []struct{ printed, want string }{
		{"web:\n- at '/b': no\n- at '/a': validation failed\n  - at '/a/y': no\n  - at '/a/x': no\nsub:\n- at '/a': no", "web:\n- at '/a/x': no\n- at '/a/y': no\n- at '/b': no\nsub:\n- at '/a': no\n"},
		{
			choice + "  - at '/d': validation failed\n    - at '/d': missing property 'server'\n    - at '/d': additional properties 'mouts', 'claim' not allowed\n" +
				"  - at '/d': additional properties 'mouts' not allowed",
			"web:\n- at '/d': additional properties 'mouts' not allowed\n",
		},
		{
			choice + "  - at '/d': got object, want string\n  - at '/d/type': value must be 'nfs'\n  - at '/d': validation failed\n    - at '/d/size': got number, want string\n    - at '/d': missing property 'mode'",
			"web:\n- at '/d': missing property 'mode'\n- at '/d/size': got number, want string\n",
		},
		{
			choice + "  - at '/d': missing property 'b'\n  - at '/d': missing property 'a'",
			"web:\n- at '/d': missing property 'a', or at '/d': missing property 'b'\n",
		},
		{"web:\n- at '': additional properties 'b', 'a' not allowed", "web:\n- at '': additional properties 'a', 'b' not allowed\n"},
		{"web:\n- at '/d': 'oneOf' failed, subschemas 0, 1 matched", "web:\n- at '/d': 'oneOf' failed, subschemas 0, 1 matched\n"},
		{"execution error:\n- \n\nno list", "execution error:\n\nno list\n"},
	} {
		if got := withOnlySlips(c.printed); got != c.want {
			t.Errorf("%s\ngives\n%s", c.printed, got)
		}
	}
}
