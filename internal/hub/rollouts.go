package hub

func newRollouts() feature {
	return feature{}
}
