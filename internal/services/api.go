package services

import (
	"context"

	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/pause"
	"atoll.dev/atoll/internal/render"
	"atoll.dev/atoll/internal/services/plan"
)

// Options are the cluster set's surroundings. All are required.
type Options struct {
	// Hub acts as atoll.EngineUser.
	Hub mirror.Client
	// Renderer is the engine's.
	Renderer render.Renderer
	// Recheck hears that a member's health or its APIs may have changed.
	Recheck func(cluster string)
	// Pause keeps every session from beginning while it is on.
	Pause *pause.Switch
}

// API is the part of the cluster set that every replica of a hub has. It is never changed.
type API struct {
	options     Options
	renderer    plan.Renderer
	definitions []*render.Manifest
}

// Serve makes the hub serve the API's kinds.
func Serve(ctx context.Context, options Options) (_ *API, err error) {
	a := &API{options: options, renderer: plan.NewRenderer(options.Renderer.Identity)}
	if a.definitions, err = renderDefinitions(a.renderer.Renderer); err != nil {
		return nil, err
	}
	if err := a.define(ctx, options.Hub); err != nil {
		return nil, err
	}
	a.awaitEstablished(ctx, options.Hub)
	return a, nil
}
