package hub

func newInsight() feature {
	return feature{}
}
