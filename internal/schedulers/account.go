package schedulers

import "example.com/gctools/driver"

// KubeletAccount is what the kubelet says of its IPUs. gc-device-plugin --ask-kubelet prints it for gc-card repair.
type KubeletAccount struct {
	// Offered are the IPUs that it takes to be healthy, whether or not they are free.
	Offered []driver.Address `json:"offered"`
	// Given are those that a Kubernetes pod has.
	Given []driver.Address `json:"given"`
}
