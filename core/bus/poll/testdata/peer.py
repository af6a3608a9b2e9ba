"""peer.py serve|ask PORT REQUESTS: pymodbus as a server, or as a master that prints its requests a second."""
import logging
import sys
import time

from pymodbus.client import ModbusTcpClient
from pymodbus.datastore import ModbusServerContext, ModbusSlaveContext
from pymodbus.server import StartTcpServer

logging.disable()
role, number, requests = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
if role == "serve":
    StartTcpServer(context=ModbusServerContext(ModbusSlaveContext()), address=("127.0.0.1", number))
client = ModbusTcpClient("127.0.0.1", port=number)
began = time.monotonic()
for _ in range(requests):
    assert len(client.read_holding_registers(0, 10, slave=1).registers) == 10
print(requests / (time.monotonic() - began))
