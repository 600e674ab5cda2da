package inert

import (
	"math/rand/v2"
	"net"
	"sync/atomic"

	"k8s.io/apiserver/pkg/registry/generic"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/pkg/registry/core/service/ipallocator"
	servicestorage "k8s.io/kubernetes/pkg/registry/core/service/storage"
	netutils "k8s.io/utils/net"
)

// replaceServices stores Services without reserving their addresses and ports. Nothing is routed on
// the hub, members' ranges are unknown to it, and Services for different members may well use the same values.
func replaceServices(storage map[string]rest.Storage, options generic.RESTOptionsGetter) error {
	storage["services"].Destroy()
	addresses := map[core.IPFamily]ipallocator.Interface{
		core.IPv4Protocol: anyAddress{core.IPv4Protocol, net.IPNet{IP: net.IPv4(10, 96, 0, 0), Mask: net.CIDRMask(12, 32)}},
		core.IPv6Protocol: anyAddress{core.IPv6Protocol, net.IPNet{IP: net.ParseIP("fd00:10:96::"), Mask: net.CIDRMask(108, 128)}},
	}
	services, status, _, err := servicestorage.NewREST(options, core.IPv4Protocol, addresses, &anyPort{}, nil, nil, nil)
	if err != nil {
		return err
	}
	storage["services"], storage["services/status"] = services, status
	delete(storage, "services/proxy")
	return nil
}

// anyAddress grants every cluster IP, and makes one up for a Service that names none.
type anyAddress struct {
	family core.IPFamily
	madeUp net.IPNet
}

func (a anyAddress) AllocateNext() (net.IP, error) {
	const size = 1 << 20 // of either range
	return netutils.GetIndexedIP(&a.madeUp, 1+rand.IntN(size-2))
}

func (a anyAddress) CIDR() net.IPNet               { return a.madeUp }
func (a anyAddress) IPFamily() core.IPFamily       { return a.family }
func (a anyAddress) DryRun() ipallocator.Interface { return a }
func (anyAddress) Allocate(net.IP) error           { return nil }
func (anyAddress) Release(net.IP) error            { return nil }
func (anyAddress) Has(net.IP) bool                 { return false }
func (anyAddress) ForEach(func(net.IP))            {}
func (anyAddress) EnableMetrics()                  {}
func (anyAddress) Destroy()                        {}

// anyPort grants every node port. Those that it makes up come in turn, since the ports of one Service must differ.
type anyPort struct{ turn atomic.Uint32 }

func (p *anyPort) AllocateNext() (int, error) {
	// Like Kubernetes, leave the start of the usual range to those who choose their port.
	const first, last = 30128, 32767
	return first + int(p.turn.Add(1)%(last-first+1)), nil
}

func (*anyPort) Allocate(int) error { return nil }
func (*anyPort) Release(int) error  { return nil }
func (*anyPort) Has(int) bool       { return false }
func (*anyPort) ForEach(func(int))  {}
func (*anyPort) EnableMetrics()     {}
func (*anyPort) Destroy()           {}
