package hub

func newWorkSets() feature {
	return feature{}
}
