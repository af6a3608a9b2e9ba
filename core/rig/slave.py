"""Modbus slave 1 on a serial port: slave.py PORT RTU|ASCII. It prints "ready" when it listens.

Each table has 20,000 items. Holding register n starts as n, input register n as
1000 + n, and discrete input n as whether n is a multiple of 3. Coils start off.
"""
import asyncio
import logging
import sys

from pymodbus.datastore import ModbusSequentialDataBlock, ModbusServerContext, ModbusSlaveContext
from pymodbus.server.async_io import ModbusSerialServer
from pymodbus.transaction import ModbusAsciiFramer, ModbusRtuFramer

SIZE = 20000
logging.disable()


async def main(port, framing):
    def block(value):
        return ModbusSequentialDataBlock(0, [value(n) for n in range(SIZE)])

    slave = ModbusSlaveContext(
        hr=block(lambda n: n), ir=block(lambda n: 1000 + n),
        co=block(lambda n: False), di=block(lambda n: n % 3 == 0), zero_mode=True)
    server = ModbusSerialServer(
        ModbusServerContext({1: slave}, single=False),
        {"RTU": ModbusRtuFramer, "ASCII": ModbusAsciiFramer}[framing],
        port=port, baudrate=115200, ignore_missing_slaves=True)
    if hasattr(server, "start"):  # Debian 12's version opens the port in a step of its own.
        await server.start()
    serving = asyncio.create_task(server.serve_forever())
    await asyncio.sleep(0.2)
    print("ready", flush=True)
    await serving


asyncio.run(main(*sys.argv[1:]))
