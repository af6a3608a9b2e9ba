package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"serialdeck/core/access"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/notify"
	"serialdeck/mcp/internal/jsontext"
	"sync"
	"time"
)

const (
	// largestKept bounds the fields that are kept of one call, in bytes.
	largestKept = 256 << 10
	// longCall is a length after which the client may have stopped listening, without a word.
	longCall = 25 * time.Second
)

// jobState is how far a job has come.
type jobState string

const (
	running   jobState = "running"
	done      jobState = "done"
	failed    jobState = "failed"
	timedOut  jobState = "timeout"
	stopped   jobState = "stopped"
	cancelled jobState = "cancelled"
)

// standing is what a job has to show at one moment.
type standing struct {
	state    jobState
	progress string
	// fields are the call's, or those that it has so far.
	fields  json.RawMessage
	elapsed time.Duration
	// isSized and forRest are the call's.
	isSized bool
	forRest string
}

// collectable is the report of a job that a tool has started.
type collectable interface {
	// ended is closed once the standing is final.
	ended() <-chan struct{}
	standing() standing
}

// errand holds what a call has to show, for whoever asks while it runs or after its caller has gone.
type errand struct {
	started time.Time
	over    chan struct{}
	// isSized says that the caller has chosen how large the result may be.
	isSized bool

	mu       sync.Mutex
	progress string
	soFar    func() any
	final    standing
}

func newErrand(arguments json.RawMessage) *errand {
	var given struct {
		MaxBytes json.RawMessage `json:"max_bytes"`
		Count    json.RawMessage `json:"count"`
	}
	_ = json.Unmarshal(arguments, &given) // The tool refuses what is no object.
	return &errand{started: time.Now(), over: make(chan struct{}), isSized: given.MaxBytes != nil || given.Count != nil}
}

func (e *errand) ended() <-chan struct{} { return e.over }

func (e *errand) standing() standing {
	if notify.Fired(e.over) {
		return e.final
	}
	e.mu.Lock()
	progress := e.progress
	e.mu.Unlock()
	return standing{
		state: running, progress: progress, fields: e.fieldsSoFar(), elapsed: time.Since(e.started), isSized: e.isSized,
	}
}

// show sets what the call has so far. soFar is called from other goroutines, and returns a struct.
func (e *errand) show(soFar func() any) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.soFar = soFar
}

// leave is show for fields that will not change.
func (e *errand) leave(fields any) { e.show(func() any { return fields }) }

func (e *errand) setProgress(text string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.progress = text
}

func (e *errand) fieldsSoFar() json.RawMessage {
	e.mu.Lock()
	soFar := e.soFar
	e.mu.Unlock()
	if soFar == nil {
		return nil
	}
	return jsontext.Compact(soFar())
}

// end keeps the outcome. If ctx has cut the work short, its state is cutShort.
func (e *errand) end(ctx context.Context, c *call, answer *result, err error, cutShort jobState) {
	final := standing{elapsed: time.Since(e.started), isSized: e.isSized, forRest: c.forRest}
	if err == nil {
		giveFields(answer)
		final.fields = jsontext.Compact(answer.StructuredContent)
	} else {
		final.fields = withMember(e.fieldsSoFar(), "error", err.Error())
	}
	final.state = stateOf(final.fields)
	if final.state != done && (ctx.Err() != nil || errors.Is(err, access.ErrStopped)) {
		final.state = stopped
		if ctx.Err() != nil {
			final.state = cutShort
		}
	}
	if len(final.fields) > largestKept {
		final.fields = withMember(shrink(final.fields, largestKept), "cut", "Only so much of a job's result is kept.")
	}
	e.mu.Lock()
	if final.state != done {
		final.progress = e.progress
	}
	e.soFar = nil
	e.mu.Unlock()
	e.final = final
	close(e.over)
}

// stateOf judges a call by its fields, so that a test that failed is never listed as done.
func stateOf(fields json.RawMessage) jobState {
	verdict := struct {
		Error      string `json:"error"`
		ExitCode   int    `json:"exit_code"`
		Passed     bool   `json:"passed"`
		Completed  bool   `json:"completed"`
		StopReason string `json:"stop_reason"`
		TimedOut   bool   `json:"timed_out"`
	}{Passed: true, Completed: true}
	_ = json.Unmarshal(fields, &verdict) // They are a result's.
	switch {
	case verdict.Error != "", verdict.ExitCode != 0, !verdict.Passed, verdict.StopReason == "disconnected":
		return failed
	case verdict.StopReason == "timeout", verdict.TimedOut, !verdict.Completed:
		return timedOut
	}
	return done
}

// performAsErrand is perform for a caller who may give up. The outcome is then kept as a job's.
func (r *toolRun) performAsErrand(ctx context.Context, c *call) (*result, error) {
	tie := &access.Errand{Report: c.errand}
	answer, err := r.perform(access.WithErrand(ctx, tie), c)
	id := c.Hub.Gate.JobOf(tie)
	hasLeft := ctx.Err() != nil && (err != nil || r.jobName != "")
	mayHaveLeft := time.Since(c.errand.started) > longCall
	mustKeep := (hasLeft || mayHaveLeft) && r.Nature != Observes && (id != 0 || r.trace.ReachedPort)
	if id == 0 && !mustKeep {
		return answer, err
	}
	c.errand.end(ctx, c, answer, err, cancelled)
	if !mustKeep {
		return answer, err
	}
	id = c.client.HoldResult(id, cmp.Or(r.jobName, r.Name), c.portName, c.errand)
	if c.errand.final.state == cancelled && c.usedPort != nil {
		c.usedPort.NoteCoded("call_cancelled", "%s cancelled its call (%s); what that had is the result of job %d",
			c.client.Title(), coded.Term(cmp.Or(r.jobName, "a request")), id)
	}
	return answer, err
}
