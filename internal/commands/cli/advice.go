package cli

import (
	"errors"

	"example.com/gctools/driver"
)

const otherMethods = "opt in to --method c600 (only for a C600) or --method pci (the kernel's reset)"

// advice says, in terms of our flags, what each hint of an error suggests.
var advice = map[driver.Hint]string{
	driver.UseSimulator:            "the simulator runs programs (--sim c600x8)",
	driver.NameSDK:                 "name the SDK's own bin folder with --sdk-bin",
	driver.NameDevices:             "name them with -d",
	driver.NameSDKOrUseOtherMethod: "name the SDK's bin folder with --sdk-bin, or " + otherMethods,
	driver.FixSDKOrUseOtherMethod:  "fix the SDK, or " + otherMethods,
	driver.UseOtherMethod:          otherMethods,
	driver.UseSDKMethod:            "leave --method out",
	driver.UsePCIMethod:            "use --method pci, which needs neither a driver nor an attach",
	driver.UseSDKOrPCIMethod:       "use the SDK (--sdk-bin) or --method pci",
	driver.Force:                   "if you are sure that it is idle, add --force",
	driver.AllowMoreTime:           "if it is only slow, give it a longer --timeout",
}

// Advice returns the way out of an error, with "; " before it, or "" if the error suggests none.
func Advice(err error) string {
	hinted, ok := errors.AsType[*driver.HintError](err)
	if !ok {
		return ""
	}
	return "; " + advice[hinted.Hint]
}

// podAdvice takes the place of the advice that names a method which works only on cards.
var podAdvice = map[driver.Hint]string{
	driver.NameSDKOrUseOtherMethod: advice[driver.NameSDK],
	driver.FixSDKOrUseOtherMethod:  "gc-info --doctor says what is wrong",
	driver.UseOtherMethod:          "gc-info --health says what is wrong",
}

// AdviceFor is Advice for an error about one IPU.
func AdviceFor(address driver.Address, err error) string {
	hinted, ok := errors.AsType[*driver.HintError](err)
	if ok && address.Remote() && podAdvice[hinted.Hint] != "" {
		return "; " + podAdvice[hinted.Hint]
	}
	return Advice(err)
}
