// peer serve|ask PORT REQUESTS: libmodbus as a server for one client, or as a master that prints its requests a second.
#include <modbus/modbus.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static double now(void) {
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec + t.tv_nsec / 1e9;
}

static int serve(modbus_t *link) {
	modbus_mapping_t *memory = modbus_mapping_new(0, 0, 100, 0);
	uint8_t request[MODBUS_TCP_MAX_ADU_LENGTH];
	int listener = modbus_tcp_listen(link, 1), length;
	modbus_tcp_accept(link, &listener);
	while ((length = modbus_receive(link, request)) >= 0)
		modbus_reply(link, request, length, memory);
	return 0;
}

int main(int argc, char **argv) {
	modbus_t *link = modbus_new_tcp("127.0.0.1", atoi(argv[2]));
	if (!strcmp(argv[1], "serve"))
		return serve(link);
	uint16_t words[10];
	int requests = atoi(argv[3]);
	modbus_set_slave(link, 1);
	modbus_set_response_timeout(link, 5, 0);
	if (modbus_connect(link))
		return 1;
	double began = now();
	for (int i = 0; i < requests; i++)
		if (modbus_read_registers(link, 0, 10, words) != 10)
			return 1;
	printf("%.0f\n", requests / (now() - began));
}
