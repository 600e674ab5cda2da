package hub

func newRecovery() feature {
	return feature{}
}
