package telemetry

// HiddenReason is the Reason of a busy device whose holders were left out, because the reader may not see them.
const HiddenReason = "held by a process that /proc hides (hidepid)"
