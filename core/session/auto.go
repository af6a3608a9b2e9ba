package session

import (
	"context"
	"errors"
	"serialdeck/core/codec"
	"serialdeck/core/config"
	"serialdeck/core/expect"
	"serialdeck/core/notify"
	"serialdeck/core/vt"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
)

// echoWait is how long after an auto-reply the device's echo of it is expected.
const echoWait = time.Second

// Robot returns a client for background work, such as auto-send or polling.
func (h *Hub) Robot(name string) *Client {
	c := &Client{hub: h, ctx: h.ctx}
	c.name.Store(&name)
	return c
}

// autoSend repeats the payload while it is enabled. Missed beats are dropped, never caught up.
func (t Target) autoSend() {
	ctx, robot := t.link.ctx, t.hub.Robot("auto-send")
	var last time.Time
	complaint := ""
	for ctx.Err() == nil {
		changed := t.changed.Next()
		profile := t.Status().Profile
		if !profile.AutoSend {
			last, complaint = time.Time{}, ""
			_ = notify.Wait(ctx, changed)
			continue
		}
		interval := notify.Millis(profile.AutoSendIntervalMs)
		select {
		case <-ctx.Done():
		case <-changed:
		case <-time.After(time.Until(last.Add(interval))):
			if last = last.Add(interval); time.Since(last) > interval/2 {
				last = time.Now()
			}
			if fault := t.sendPayload(ctx, robot); fault != complaint && fault != "" {
				t.Note("Auto-send: %s", fault)
				complaint = fault
			}
		}
	}
}

// sendPayload returns what is wrong with the payload. A failed write makes its own note.
func (t Target) sendPayload(ctx context.Context, robot *Client) (fault string) {
	release, err := t.turn.take(ctx, robot.Name())
	if err != nil {
		return ""
	}
	defer release()
	profile := t.settledProfile() // It may have been switched off during the wait.
	if !profile.AutoSend || t.Held() || profile.ByAI.Send && t.HalfTyped() {
		return ""
	}
	if profile.AutoSendPayload == "" {
		return "there is nothing to send; set auto_send_payload"
	}
	data, err := codec.Message(profile.AutoSendPayload, profile.AutoSendHex, profile.Encoding, profile.LineEnding)
	if err != nil {
		return err.Error()
	}
	_, _ = robot.write(ctx, t, data, nil)
	return ""
}

// replyRule is the part of a profile that decides what auto-reply looks for. The zero value is off.
type replyRule struct {
	pattern  string
	encoding codec.Encoding
}

func replyRuleOf(p config.Profile) replyRule {
	if !p.AutoReply || p.AutoReplyPattern == "" {
		return replyRule{}
	}
	return replyRule{p.AutoReplyPattern, p.Encoding}
}

func (p *Port) replyRule() (replyRule, int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return replyRuleOf(p.status.Profile), p.replyFrom
}

func (t Target) autoReply() {
	for ctx := t.link.ctx; ctx.Err() == nil; {
		changed := t.changed.Next()
		if rule, from := t.replyRule(); rule == (replyRule{}) {
			_ = notify.Wait(ctx, changed)
		} else {
			t.followRule(ctx, rule, from)
		}
	}
}

// followRule answers each occurrence until the rule changes. It takes no turn:
// the prompt it answers may be holding up a command.
func (t Target) followRule(ctx context.Context, rule replyRule, from int64) {
	robot, finder := t.hub.Robot("auto-reply"), expect.NewFinder(rule.pattern)
	decoder, parser := codec.Decoder{Encoding: rule.encoding}, vt.NewParser(ansi.Handler{})
	var echoOver <-chan time.Time
	for next, owed := from, 0; ctx.Err() == nil; {
		grew, changed := t.Journal.Grew.Next(), t.changed.Next()
		if now, nowFrom := t.replyRule(); now != rule || nowFrom != from {
			return
		}
		if owed > 0 {
			owed--
			if echo := t.sendReply(ctx, robot); strings.Contains(echo, rule.pattern) {
				finder.ExpectEcho(echo)
				echoOver = time.After(echoWait + t.Status().Applied.WireTime(len(echo)))
			}
			continue
		}
		data, start := t.Journal.Text(next)
		next = start + int64(len(data))
		decoder.Feed(data, func(r rune, _ int) {
			if parser.Feed(r) {
				owed += finder.Feed(r).Found
			}
		})
		if len(data) > 0 {
			continue
		}
		select {
		case <-echoOver:
			owed += finder.ForgetEcho()
		case <-grew:
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// sendReply returns the text that it sent.
func (t Target) sendReply(ctx context.Context, robot *Client) string {
	profile := t.Status().Profile
	text := codec.Terminate(profile.AutoReplyResponse, profile.LineEnding)
	data, err := profile.Encoding.Encode(text)
	if err != nil {
		t.Note("Auto-reply: %v", err)
	}
	if len(data) == 0 || t.Held() || profile.ByAI.Reply && t.HalfTyped() {
		return ""
	}
	_, err = robot.write(ctx, t, data, nil)
	if busy, ok := errors.AsType[BusyError](err); ok { // Any other failure makes its own note.
		t.Note("Auto-reply %v", busy)
	}
	return text
}
