package files

import (
	"context"
	"fmt"
	"path"
	"serialdeck/core/base/coded"
	"serialdeck/core/console/shell"
	"serialdeck/core/protocol/xyzmodem"
	"slices"
	"strings"
)

// prepareToReceive names the files as the board will have them, and starts its program.
func (r *remote) prepareToReceive(ctx context.Context, request Request, files []xyzmodem.File, results []Result) error {
	place := request.Remote
	isFolder, command := place == "" || strings.HasSuffix(place, "/") || len(files) > 1, ""
	automatic := request.Start && request.Command == ""
	if automatic {
		found, isRemoteFolder, err := r.survey(ctx, receivers[r.protocol], place)
		if err != nil {
			return err
		}
		command, isFolder = found, isFolder || isRemoteFolder
	}
	for i := range files {
		results[i].Remote = place
		if isFolder {
			results[i].Remote = path.Join(place, files[i].Name)
		}
		name, err := r.encoding.Encode(path.Base(results[i].Remote))
		if err != nil {
			return err
		}
		files[i].Name = string(name)
		if !automatic && r.protocol.CarriesNames() { // Whoever started the program chose the folder.
			results[i].Remote = path.Base(results[i].Remote)
		}
	}
	if !automatic {
		return nil
	}
	moves, temporaries, err := r.stage(ctx, request, files, results)
	if err != nil {
		return err
	}
	return r.launch(ctx, func(string) string {
		if !r.protocol.CarriesNames() {
			command += " " + quotePath(files[0].Name)
		}
		if moves == "" {
			return command
		}
		return fmt.Sprintf("{ %s%s || { rm -f%s; false; }; }", command, moves, temporaries)
	}, results[0].Remote)
}

// stage gives a temporary name to each file that would replace one. It returns the commands that put those in place
// once they are whole, and their names.
func (r *remote) stage(
	ctx context.Context, request Request, files []xyzmodem.File, results []Result,
) (moves, temporaries string, err error) {
	r.realNames = map[string]string{}
	for i := range files {
		exists, mustBeWrittenTo, err := r.lookAt(ctx, results[i].Remote)
		switch {
		case err != nil:
			return "", "", err
		case exists && request.KeepRemote:
			return "", "", coded.Errorf("nothing_sent_board_already",
				"nothing was sent: the board has %s already, and overwrite is false", results[i].Remote)
		}
		results[i].Replaced = &exists
		if !exists || mustBeWrittenTo {
			continue
		}
		name, temporary := quotePath(files[i].Name), "sd-"+shell.Nonce()+".part"
		r.realNames[temporary], files[i].Name = path.Base(results[i].Remote), temporary
		// The new file takes the old one's mode, where the board can tell that. A link stays a link.
		moves += fmt.Sprintf(` && [ $(wc -c <%[1]s) -ge %[3]d ] && { chmod $(stat -Lc %%a %[2]s) %[1]s; `+
			`mv -f %[1]s "$(readlink -f %[2]s 2>&- || echo %[2]s)"; }`,
			temporary, name, files[i].Size)
		temporaries += " " + temporary
	}
	return moves, temporaries, nil
}

// lookAt asks whether the board has a file. One that cannot be replaced by renaming, as a device cannot, is written to.
func (r *remote) lookAt(ctx context.Context, file string) (exists, mustBeWrittenTo bool, err error) {
	raw, err := r.encoding.Encode(file)
	if err != nil {
		return false, false, err
	}
	name, folder := quotePath(string(raw)), quotePath(path.Dir(string(raw)))
	question := fmt.Sprintf(`[ -e %[1]s ] && echo exists && [ -f %[1]s -a -w %[2]s ] && command -v mv && command -v `+
		`wc && echo plain`,
		name, folder)
	answer, err := shell.Ask(ctx, r.Wire, question, r.timeout)
	words := strings.Fields(answer)
	return slices.Contains(words, "exists"), !slices.Contains(words, "plain"), err
}

// prepareToSend starts the board's program, unless the user does that.
func (r *remote) prepareToSend(ctx context.Context, request Request) error {
	if !request.Start || request.Command != "" {
		return nil
	}
	command, isFolder, err := r.survey(ctx, senders[r.protocol], request.Remote)
	if isFolder {
		return coded.Errorf("folder_board_pack", "%s is a folder on the board; pack it with tar first", request.Remote)
	}
	if err != nil {
		return err
	}
	// The shell opens the file first: sz flushes its terminal, and with it its own complaint.
	return r.launch(ctx, func(name string) string { return "true <" + name + " && " + command + " " + name },
		request.Remote)
}
