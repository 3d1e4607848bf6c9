package oci

import "testing"

func FuzzLayerHasTheChosenType(f *testing.F) {
	f.Add([]byte(`{"layers": [{"mediaType": "x"}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if layer, err := chooseLayer(data, "x"); err == nil && layer.MediaType != "x" {
			t.Errorf("layer %v", layer)
		}
	})
}
