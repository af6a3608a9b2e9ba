package script

import (
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"
)

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Time     float64     `xml:"time,attr"`
	Cases    []junitCase `xml:"testcase"`
	Output   string      `xml:"system-out"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Time    float64       `xml:"time,attr"`
	Failure *junitFailure `xml:"failure"`
}

type junitFailure struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// WriteJUnit writes the result as CI servers read it.
// A script with no tests is one case, and so is a failure outside them.
func (r Result) WriteJUnit(out io.Writer, name string) error {
	tests := r.Tests
	if len(tests) == 0 || !r.Passed && !r.FailedInTest() {
		tests = append(slices.Clone(tests), Test{Name: name, Passed: r.Passed, Error: r.Error, ElapsedMs: r.ElapsedMs})
	}
	suite := junitSuite{Name: name, Tests: len(tests), Time: float64(r.ElapsedMs) / 1000, Output: r.Output}
	for _, test := range tests {
		c := junitCase{Name: test.Name, Class: name, Time: float64(test.ElapsedMs) / 1000}
		if !test.Passed {
			firstLine, _, _ := strings.Cut(test.Error, "\n")
			c.Failure = &junitFailure{firstLine, test.Error}
			suite.Failures++
		}
		suite.Cases = append(suite.Cases, c)
	}
	text, err := xml.MarshalIndent(suite, "  ", "  ")
	if err == nil {
		_, err = fmt.Fprintf(out, "%s<testsuites>\n%s\n</testsuites>\n", xml.Header, text)
	}
	return err
}
