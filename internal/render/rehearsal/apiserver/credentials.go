package apiserver

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net"
	"time"

	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/tempfs"
)

const (
	keyFile         = "key.pem"
	certificateFile = "certificate.pem"
	tokenFile       = "tokens.csv"
)

// writeCredentials returns the certificate to trust. The key is elliptic, since the server takes a second to make an RSA one.
func writeCredentials(dir *tempfs.Dir, token string) (*x509.CertPool, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
		IPAddresses: []net.IP{net.ParseIP(loopback)},
	}
	certificate, certificateErr := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	private, keyErr := x509.MarshalECPrivateKey(key)
	certificatePEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})
	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM(certificatePEM)
	return trusted, errors.Join(
		certificateErr, keyErr,
		dir.WriteFile(certificateFile, certificatePEM, 0o600),
		dir.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: private}), 0o600),
		dir.WriteFile(tokenFile, []byte(token+","+Admin+",1,system:masters\n"), 0o600),
	)
}
