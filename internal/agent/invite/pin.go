package invite

import (
	"crypto/x509"
	"errors"
	"slices"
	"time"
)

// Verify checks that a server's chain leads to a pinned key, and returns the pin of the authority that the hub uses now.
//
// Each certificate must be signed by the key of the next, so an old pin vouches for its successors. Only the server's
// own must be in date: the pin is of a key, which outlasts its certificates. No host name is checked, since the
// authority vouches for no server but the hub, which may thus be reached at any address.
func Verify(chain []*x509.Certificate, pin string, now time.Time) (current string, err error) {
	pinned := slices.IndexFunc(chain, func(c *x509.Certificate) bool { return Fingerprint(c) == pin })
	if pinned < 1 {
		return "", errors.New("its certificate is from another authority")
	}
	for i := range pinned {
		if err := chain[i].CheckSignatureFrom(chain[i+1]); err != nil {
			return "", err
		}
	}
	switch server := chain[0]; {
	case !slices.Contains(server.ExtKeyUsage, x509.ExtKeyUsageServerAuth):
		return "", errors.New("its certificate is not a server's")
	case now.Before(server.NotBefore) || now.After(server.NotAfter):
		return "", errors.New("its certificate is out of date, or this machine's clock is wrong")
	}
	return Fingerprint(chain[1]), nil
}
