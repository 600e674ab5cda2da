package controlplane

import (
	"path/filepath"

	"k8s.io/client-go/util/keyutil"
	"k8s.io/kubernetes/cmd/kube-apiserver/app/options"
)

// sandboxKeyFile goes once the sandbox takes its key from Keys.
func (p *Plane) sandboxKeyFile(o *options.ServerRunOptions, config Config) {
	if config.NoFsync {
		key, _ := keyutil.MarshalPrivateKeyToPEM(p.keys.TokenKeys()[0])
		o.ServiceAccountSigningKeyFile = filepath.Join(config.DataDir, "token.key")
		_ = writeAtomically(o.ServiceAccountSigningKeyFile, key)
	}
}
