package session

import (
	"context"
	"errors"
	"slices"
	"time"
)

const (
	// answerTime stays under the minute after which many clients give up on a call.
	answerTime   = 45 * time.Second
	maxQuestions = 32
)

// Decision is the engineer's answer.
type Decision string

// The answers.
const (
	Deny        Decision = "denied"
	AllowOnce   Decision = "allowed once"
	AllowClient Decision = "allowed from now on"
)

// Refusals that come of asking.
var (
	ErrDenied      = errors.New("the engineer denied this")
	ErrUnanswered  = errors.New("the engineer did not answer in time, so this was denied")
	ErrNobodyToAsk = errors.New("there is no window in which to ask the engineer")
)

// Question asks the engineer whether an AI client may do something.
type Question struct {
	Who, Port string
	// Action completes "... wants to", and Detail shows exactly what.
	Action, Detail string
	// Lasting offers AllowClient.
	Lasting bool
	Expires time.Time

	answer chan Decision
}

// Answer decides. Only the first answer counts.
func (q *Question) Answer(d Decision) {
	select {
	case q.answer <- d:
	default:
	}
}

// Questions lists those that are waiting, oldest first.
func (h *Hub) Questions() []*Question {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.questions)
}

// Confirm asks the engineer in any mode that allows changes at all. It returns an error unless the answer allows.
func (c *Client) Confirm(ctx context.Context, portName, action, detail string) error {
	_, cancel, err := c.admit(ctx, portName, Intent{Action: action, Detail: detail, exceptional: true})
	if err == nil {
		cancel()
	}
	return err
}

func (c *Client) ask(ctx context.Context, q Question) (Decision, error) {
	h := c.hub
	if !h.Attended {
		return Deny, ErrNobodyToAsk
	}
	q.Who, q.Expires, q.answer = c.Name(), time.Now().Add(answerTime), make(chan Decision, 1)
	h.mu.Lock()
	full := len(h.questions) >= maxQuestions
	if !full {
		h.questions = append(h.questions, &q)
	}
	h.mu.Unlock()
	if full {
		return Deny, errors.New("too many requests are waiting for the engineer")
	}
	h.Changed.Raise()
	defer func() {
		h.mu.Lock()
		h.questions = slices.DeleteFunc(h.questions, func(other *Question) bool { return other == &q })
		h.mu.Unlock()
		h.Changed.Raise()
	}()
	select {
	case decision := <-q.answer:
		if decision == Deny {
			return Deny, ErrDenied
		}
		return decision, nil
	case <-time.After(answerTime):
		return Deny, ErrUnanswered
	case <-ctx.Done():
		return Deny, context.Cause(ctx)
	}
}
