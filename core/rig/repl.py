"""A stand-in for MicroPython's prompt, with CPython behind it. With the argument "old" it has no raw-paste."""
import gc, os, sys, termios, traceback

HAS_PASTE, WINDOW = "old" not in sys.argv, 128
gc.mem_free = lambda: 200_000
names = {}


def mode(interruptible):
    flags = termios.tcgetattr(0)
    flags[0] = flags[1] = 0
    flags[3] = termios.ISIG | termios.NOFLSH if interruptible else 0
    termios.tcsetattr(0, termios.TCSANOW, flags)


def say(text):
    os.write(1, text.encode("latin-1"))


def key():
    return os.read(0, 1) or sys.exit()


def run(code):
    try:
        mode(True)
        exec(compile(bytes(code), "<stdin>", "exec"), names)
        return ""
    except SystemExit:
        return ""
    except BaseException as fault:
        frames = traceback.extract_tb(fault.__traceback__)[1:]
        places = "".join(f'  File "{os.path.basename(f.filename)}", line {f.lineno}, in {f.name}\r\n' for f in frames)
        return f"Traceback (most recent call last):\r\n{places}{type(fault).__name__}: {fault}\r\n"
    finally:
        mode(False)
        sys.stdout.flush()


def paste():
    say("R\x01" + chr(WINDOW) + "\x00\x01")
    code = bytearray()
    while (c := key()) != b"\x04":
        code += c
        if len(code) % WINDOW == 0:
            say("\x01")
    say("\x04")
    return code


def raw():
    code = bytearray()
    say("\r\nraw REPL; CTRL-B to exit\r\n>")
    while (c := key()) != b"\x02":
        if c == b"\x01" and code == b"\x05A" and HAS_PASTE:
            say("\x04" + run(paste()) + "\x04>")
        elif c == b"\x01":
            say("raw REPL; CTRL-B to exit\r\n>")
        elif c == b"\x04":
            say("OK")
            say("\x04" + run(code) + "\x04>")
        elif c != b"\x03":
            code += c
            continue
        code = bytearray()


sys.stdout.reconfigure(newline="\r\n", line_buffering=True)
sys.path.insert(0, "")
sys.dont_write_bytecode = True
mode(False)
line = b""
say(">>> ")
while True:
    c = key()
    if c == b"\x01":
        raw()
    elif c == b"\r":
        say("\r\n")
        say(run(line))
    elif c not in b"\x02\x03":
        line += c
        os.write(1, c)
        continue
    line = b""
    say(">>> " if c == b"\r" else "\r\n>>> ")
