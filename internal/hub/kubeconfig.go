package hub

import (
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"atoll.dev/atoll/internal/controlplane"
	"atoll.dev/atoll/internal/proxy"
)

// writeKubeconfig keeps an administrator's kubeconfig at path, with contexts for the hub and the fleet.
func writeKubeconfig(plane *controlplane.Plane, path string) error {
	return plane.WriteKubeconfig(path, "atoll", func(config *clientcmdapi.Config) {
		proxy.AddContext(config, proxy.FleetContext, proxy.FleetPath)
	})
}
