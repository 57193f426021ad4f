package gcreset

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/devicemgr"
	"example.com/gctools/devicemgr/resetlog"
	"example.com/gctools/driver"
	"example.com/gctools/internal/commands/cli"
)

const reportVersion = 1

// unhelped is the result of a failed IPU that --unhealthy leaves alone, since a reset would not help it.
const unhelped resetlog.Result = "unhelped"

// A report is what --json prints.
type report struct {
	Version  int                     `json:"version"`
	HostName string                  `json:"host"`
	Backend  string                  `json:"backend"`
	DryRun   bool                    `json:"dry_run"`
	Devices  []devicemgr.ResetResult `json:"devices"`
	Findings []devicemgr.Finding     `json:"findings"` // the host's, before the resets
}

// printNotes prints the host's findings, and names the unhealthy IPUs that are left alone.
func (r *report) printNotes(c *urfave.Context, plan *devicemgr.ResetPlan) {
	for _, finding := range r.Findings {
		cli.Note(c, "%s: %s; %s", finding.Code, finding.Message, finding.Remedy)
	}
	cli.NoteSDKWarning(c, &plan.Host)
	for i := range plan.Unhelped {
		d := &plan.Unhelped[i]
		if findings := plan.Host.OwnFindings(d); len(findings) > 0 {
			cli.Note(c, "%s is left alone, since a reset would not help: %s; %s", d, findings[0].Message, findings[0].Remedy)
		}
	}
}

// addAdvice adds the flags that would help to each refusal's message, and to each failure's remedy.
func (r *report) addAdvice() {
	for i := range r.Devices {
		d := &r.Devices[i]
		advice := cli.AdviceFor(d.Address, d.Err)
		if d.Result == resetlog.Failed && advice != "" {
			d.Remedy = strings.TrimPrefix(advice, "; ") + "; otherwise " + d.Remedy
		} else {
			d.Message += advice
		}
	}
}

// addUnhelped gives a result to each failed IPU that the plan left out.
func (r *report) addUnhelped(plan *devicemgr.ResetPlan) {
	for _, d := range plan.Unhelped {
		if d.Health != devicemgr.Failed {
			continue
		}
		r.Devices = append(r.Devices, devicemgr.ResetResult{
			ID: d.ID, Address: d.Address, Result: unhelped, Findings: d.Findings,
			Message: "a reset would not help: " + d.Findings[0].Message, Remedy: d.Findings[0].Remedy,
			Affects: []driver.Address{}, Holders: d.Holders, Killed: []driver.Holder{},
		})
	}
	slices.SortFunc(r.Devices, func(a, b devicemgr.ResetResult) int { return a.ID - b.ID })
}

func (r *report) print(c *urfave.Context, request devicemgr.ResetRequest) (err error) {
	nothingToReset := !slices.ContainsFunc(r.Devices, func(d devicemgr.ResetResult) bool { return d.Result != unhelped })
	switch {
	case c.Bool("json"):
		err = cli.PrintJSON(c.App.Writer, r)
	case c.Bool("csv"):
		rows := cli.NewRows(c, "id", "address", "result", "method", "duration_seconds", "message", "remedy")
		for _, d := range r.Devices {
			rows.Add(d.ID, d.Address, d.Result, cli.OrMissing(d.Method), cli.OrMissing(d.Seconds), d.Message, d.Remedy)
		}
		err = rows.Close()
	case nothingToReset && r.has(devicemgr.SDKUnavailable): // The exit error explains this.
	case nothingToReset:
		_, err = fmt.Fprintln(c.App.Writer, "No IPU has a fault that a reset could fix.")
	case r.DryRun:
		return cli.PrintTable(c.App.Writer, func(w io.Writer) { r.printPlan(c, w, request) })
	default:
		err = cli.PrintTable(c.App.Writer, r.printSuccesses)
	}
	r.printTrouble(c)
	return err
}

func (r *report) printPlan(c *urfave.Context, w io.Writer, request devicemgr.ResetRequest) {
	cli.PrintHeader(c, w, "ID\tADDRESS\tMETHOD\tALSO AFFECTS\tPLAN")
	for _, d := range r.Devices {
		plan := "reset"
		switch {
		case d.Result == unhelped:
			continue
		case d.Result == resetlog.Refused && request.Wait > 0 && cli.ExitCode(d.Err) == cli.ExitBusy:
			plan = fmt.Sprintf("wait up to %v: %s", request.Wait, d.Message)
		case d.Result == resetlog.Refused:
			plan = "refuse: " + d.Message
		case len(d.Holders) > 0 && request.Wait > 0:
			plan = fmt.Sprintf("wait up to %v, kill %s, then reset", request.Wait, join(d.Holders, " and "))
		case len(d.Holders) > 0:
			plan = fmt.Sprintf("kill %s, then reset", join(d.Holders, " and "))
		}
		fmt.Fprintf(w, "%d\t%s\t%s\t%s\t%s\n", d.ID, d.Address, describeMethod(string(d.Method), d.Parity, d.Memory),
			cmp.Or(describeAffected(d), "-"), cli.PrintableLines(plan))
	}
}

func (r *report) printSuccesses(w io.Writer) {
	for _, d := range r.Devices {
		if d.Result != resetlog.OK {
			continue
		}
		method := describeMethod(string(d.Method), d.Parity, d.Memory)
		parts := []string{fmt.Sprintf("reset in %.1f s (%s)", d.Seconds, method)}
		if len(d.Killed) > 0 {
			parts = append(parts, "killed "+join(d.Killed, " and "))
		}
		if len(d.Affects) > 0 {
			parts = append(parts, "also affected "+describeAffected(d))
		}
		if d.Message != "" {
			parts = append(parts, d.Message)
		}
		for _, finding := range d.Findings {
			parts = append(parts, fmt.Sprintf("still %s: %s", finding.Code, finding.Message))
		}
		fmt.Fprintf(w, "IPU %d (%s): %s\n", d.ID, d.Address, cli.PrintableLines(strings.Join(parts, "; ")))
	}
}

// printTrouble reports refusals and failures. IPUs with the same message share one line.
func (r *report) printTrouble(c *urfave.Context) {
	var troubles []string
	devicesWith := map[string][]devicemgr.ResetResult{}
	for _, d := range r.Devices {
		if d.Err == nil {
			continue
		}
		trouble := "not reset: " + d.Message
		if d.Result == resetlog.Failed {
			trouble = fmt.Sprintf("failed: %s; %s", d.Message, d.Remedy)
		}
		if len(d.Killed) > 0 {
			trouble += "; signalled " + join(d.Killed, " and ")
		}
		if devicesWith[trouble] == nil {
			troubles = append(troubles, trouble)
		}
		devicesWith[trouble] = append(devicesWith[trouble], d)
	}
	for _, trouble := range troubles {
		var ids []int
		for _, d := range devicesWith[trouble] {
			ids = append(ids, d.ID)
		}
		if len(ids) == 1 {
			cli.Note(c, "IPU %d (%s) %s", ids[0], devicesWith[trouble][0].Address, trouble)
		} else {
			cli.Note(c, "IPUs %s %s", devicemgr.FormatIDs(ids), trouble)
		}
	}
}

// exit returns 1 if any IPU failed, otherwise 5 if any was not permitted, otherwise 4 if any was busy.
// So 4 always means that it is enough to try again later.
func (r *report) exit(request devicemgr.ResetRequest) error {
	var codes []cli.Exit
	for _, d := range r.Devices {
		if d.Result == resetlog.Failed || request.Unhealthy && r.staysFailed(d) {
			codes = append(codes, cli.ExitFailed)
		} else {
			codes = append(codes, cli.ExitCode(d.Err))
		}
	}
	if r.has(devicemgr.MissingDevices) && request.Devices == "" { // every IPU was asked for
		return cli.ExitFailed
	}
	if r.has(devicemgr.SDKUnavailable) && request.Unhealthy { // only the SDK shows a device's error
		return cli.ExitFailed.Errorf("without the SDK's answer, it is not known which IPUs need a reset")
	}
	for _, code := range []cli.Exit{cli.ExitFailed, cli.ExitUnsupported, cli.ExitBusy} {
		if slices.Contains(codes, code) {
			return code
		}
	}
	return nil
}

// staysFailed reports whether an IPU is still failed, apart from any drain. After a dry run, it reports whether a real
// run could not help the IPU, even once it is free.
func (r *report) staysFailed(d devicemgr.ResetResult) bool {
	if r.DryRun && (d.Result == devicemgr.Planned || errors.Is(d.Err, driver.ErrBusy)) {
		return false
	}
	device := devicemgr.Device{Findings: d.Findings}
	return device.WithoutDrains().Health == devicemgr.Failed
}

func (r *report) has(code devicemgr.Code) bool {
	return slices.ContainsFunc(r.Findings, func(f devicemgr.Finding) bool { return f.Code == code })
}

// describeAffected names the other IPUs that a reset may reach. On an IPU-POD those are a whole partition, or none.
func describeAffected(d devicemgr.ResetResult) string {
	if d.Address.Remote() && len(d.Affects) > 0 {
		return "its partition"
	}
	return join(d.Affects, ",")
}

func describeMethod(method string, parity, memory bool) string {
	if parity {
		method += " -p"
	}
	if memory {
		method += " -m"
	}
	return method
}

func join[T driver.Holder | driver.Address](items []T, separator string) string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = fmt.Sprint(item)
	}
	return strings.Join(names, separator)
}
