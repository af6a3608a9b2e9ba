package access

import (
	"context"
	"errors"
	"serialdeck/core/base/coded"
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
	ErrDenied      = coded.Errorf("engineer_denied", "the engineer denied this")
	ErrUnanswered  = coded.Errorf("engineer_did_not", "the engineer did not answer in time, so this was denied")
	ErrNobodyToAsk = errors.New("there is no window in which to ask the engineer")
)

// Question asks the engineer whether an assistant may do something.
type Question struct {
	Who, Port string
	// Action completes "... wants to", and Detail shows exactly what.
	Action, Subject, Detail string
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
func (g *Gate) Questions() []*Question {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.questions)
}

func (g *Gate) ask(ctx context.Context, q *Question) (Decision, error) {
	if !g.attended() {
		return Deny, ErrNobodyToAsk
	}
	q.Expires = time.Now().Add(answerTime)
	q.answer = make(chan Decision, 1)
	if !g.post(q) {
		return Deny, errors.New("too many requests are waiting for the engineer")
	}
	defer g.withdraw(q)
	select {
	case decision := <-q.answer:
		if decision != AllowOnce && decision != AllowClient {
			return Deny, ErrDenied
		}
		return decision, nil
	case <-time.After(answerTime):
		return Deny, ErrUnanswered
	case <-ctx.Done():
		return Deny, context.Cause(ctx)
	}
}

// post reports whether there was room for the question.
func (g *Gate) post(q *Question) bool {
	defer g.changed.Raise()
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.questions) >= maxQuestions {
		return false
	}
	g.questions = append(g.questions, q)
	return true
}

func (g *Gate) withdraw(q *Question) {
	defer g.changed.Raise()
	g.mu.Lock()
	defer g.mu.Unlock()
	g.questions = slices.DeleteFunc(g.questions, func(other *Question) bool { return other == q })
}
