package driver

// AccessChecker is a Backend whose devices are not open to every user. Its calls open no device.
type AccessChecker interface {
	// MayReset reports whether a user, as a member of a group, has the permissions that a reset of the device needs.
	MayReset(address Address, uid, gid int) bool

	// MissedBySDK returns the listed cards that are not among the reports of an Inventory, although the SDK had
	// access to them. It leaves out a card that has no driver or belongs to a virtual machine, and one whose node
	// the SDK lacks or may not open.
	MissedBySDK(reports []Report) []Address
}

// NodeLister is a Backend whose devices have more nodes than their main one.
type NodeLister interface {
	// Nodes returns a main node such as /dev/ipu3, and then its companions such as /dev/ipu3_ex.
	// It returns none if the main node is missing.
	Nodes(main string) []string
}
