package slurm

import (
	"regexp"
	"strings"
)

// An Identity says whose a job is, and what it is called. A field is empty if scontrol does not show it for certain.
type Identity struct {
	User, UID string
	Account   string
	Array     string // such as 42420_7
	Name      string // as its user wrote it
}

var (
	arrayTask = regexp.MustCompile(`^ArrayJobId=(\d+) ArrayTaskId=(\d+) `)
	// linesAfterName are those that only some jobs have between their name and their user.
	linesAfterName = regexp.MustCompile(`(?:\n   (?:SLUID|HetJobIdSet)=\S+)+$`)
	userField      = regexp.MustCompile(`^([^\n]*?)\((\d+)\)`)
	accountField   = regexp.MustCompile(`\n   Priority=\S+ Nice=\S+ Account=([^\n]*?) QOS=`)
	stateField     = regexp.MustCompile(`\n   JobState=(\S+)`)
)

// parseHeading reads the part of a record before its times. The job's name comes first and may imitate any line, so
// the true ones are the last.
func parseHeading(heading string) (identity Identity, state string) {
	if match := arrayTask.FindStringSubmatch(heading); match != nil {
		identity.Array = match[1] + "_" + match[2]
	}
	const userLine = "\n   UserId="
	_, named, _ := strings.Cut(heading, "JobName=")
	end := strings.LastIndex(named, userLine)
	// A user also writes the WCKey, which follows the account. If that is among the lines so far, the last may be false.
	if end < 0 || strings.Contains(named[:end], " WCKey=") && strings.Contains(named[:end], userLine) {
		identity.Name, _, _ = strings.Cut(named, "\n")
		return identity, ""
	}
	identity.Name = linesAfterName.ReplaceAllString(named[:end], "")
	fields := named[end+len(userLine):]
	if match := userField.FindStringSubmatch(fields); match != nil {
		identity.User = match[1]
		identity.UID = match[2]
	}
	identity.Account = firstValue(accountField, fields)
	return identity, firstValue(stateField, fields)
}
