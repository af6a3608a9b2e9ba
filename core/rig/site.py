"""Several Modbus RTU slaves on one serial port: site.py PORT. Each line that it reads is JSON, and is answered "ok".

{"slave": 3, "holding": {"100": [1, 2]}} makes a slave, or sets its registers. It has no others.
{"slave": 3, "mute": true} makes it silent, until that is false again.
"""
import asyncio
import json
import logging
import sys

from pymodbus.datastore import ModbusServerContext, ModbusSlaveContext, ModbusSparseDataBlock
from pymodbus.server.async_io import ModbusSerialServer
from pymodbus.transaction import ModbusRtuFramer

logging.disable()


class Site(ModbusServerContext):
    def slaves(self):
        return list(range(1, 248))


def obey(order, site, slaves):
    number = order["slave"]
    if number not in slaves:
        slaves[number] = ModbusSlaveContext(hr=ModbusSparseDataBlock({65535: 0}), zero_mode=True)
    for first, values in (order.get("holding") or {}).items():
        for place, value in enumerate(values):
            slaves[number].store["h"].values[int(first) + place] = value
    site[number] = slaves[number]
    if order.get("mute"):
        del site[number]


async def main(port):
    slaves = {}
    site = Site({247: ModbusSlaveContext()}, single=False)
    server = ModbusSerialServer(site, ModbusRtuFramer, port=port, baudrate=115200, ignore_missing_slaves=True)
    if hasattr(server, "start"):  # Debian 12's version opens the port in a step of its own.
        await server.start()
    serving = asyncio.create_task(server.serve_forever())
    await asyncio.sleep(0.2)
    while line := await asyncio.to_thread(sys.stdin.readline):
        obey(json.loads(line), site, slaves)
        print("ok", flush=True)
    serving.cancel()


asyncio.run(main(sys.argv[1]))
