package hub

func newObserving() feature {
	return feature{}
}
