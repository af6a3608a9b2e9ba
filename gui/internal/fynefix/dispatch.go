package fynefix

import "fyne.io/fyne/v2"

// onFyneThread is fyne.Do, but drops work that comes after the app has quit.
func onFyneThread(work func()) { whileQueueing(fyne.Do, work) }

// whileQueueing hands work to do, and drops it if do no longer queues. After a quit, fyne.Do
// runs work on the caller's goroutine, where several would change widgets at once. Fyne
// quits on a signal without calling us first, so a second do, from inside, is the only way to tell.
func whileQueueing(do func(func()), work func()) {
	// Fyne may close its queue between checking it and sending to it. work never runs under this recover.
	defer func() { _ = recover() }()
	do(func() {
		queueing := true
		do(func() { queueing = false })
		if queueing {
			work()
		}
	})
}
