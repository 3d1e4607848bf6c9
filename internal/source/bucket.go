package source

import "net/url"

// BucketSpec is the part of a Bucket that says where its files are.
type BucketSpec struct {
	Provider   string `json:"provider"`
	Endpoint   string `json:"endpoint"`
	BucketName string `json:"bucketName"`
	Region     string `json:"region"`
	Prefix     string `json:"prefix"`
	Ignore     string `json:"ignore"`
	Insecure   bool   `json:"insecure"`
}

// URL is the bucket's address, in path style.
func (s BucketSpec) URL() string {
	scheme := "https://"
	if s.Insecure {
		scheme = "http://"
	}
	return scheme + s.Endpoint + "/" + url.PathEscape(s.BucketName)
}
