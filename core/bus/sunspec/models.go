package sunspec

import (
	// Each of these registers one model's layout.
	_ "github.com/andig/gosunspec/models/model1"
	_ "github.com/andig/gosunspec/models/model101"
	_ "github.com/andig/gosunspec/models/model102"
	_ "github.com/andig/gosunspec/models/model103"
	_ "github.com/andig/gosunspec/models/model111"
	_ "github.com/andig/gosunspec/models/model112"
	_ "github.com/andig/gosunspec/models/model113"
	_ "github.com/andig/gosunspec/models/model120"
	_ "github.com/andig/gosunspec/models/model121"
	_ "github.com/andig/gosunspec/models/model122"
	_ "github.com/andig/gosunspec/models/model123"
	_ "github.com/andig/gosunspec/models/model124"
	_ "github.com/andig/gosunspec/models/model160"
	_ "github.com/andig/gosunspec/models/model201"
	_ "github.com/andig/gosunspec/models/model202"
	_ "github.com/andig/gosunspec/models/model203"
	_ "github.com/andig/gosunspec/models/model204"
	_ "github.com/andig/gosunspec/models/model211"
	_ "github.com/andig/gosunspec/models/model212"
	_ "github.com/andig/gosunspec/models/model213"
	_ "github.com/andig/gosunspec/models/model214"
	_ "github.com/andig/gosunspec/models/model701"
	_ "github.com/andig/gosunspec/models/model702"
	_ "github.com/andig/gosunspec/models/model703"
	_ "github.com/andig/gosunspec/models/model713"
	_ "github.com/andig/gosunspec/models/model714"
	_ "github.com/andig/gosunspec/models/model715"
	_ "github.com/andig/gosunspec/models/model802"
	_ "github.com/andig/gosunspec/models/model803"
	_ "github.com/andig/gosunspec/models/model804"
	_ "github.com/andig/gosunspec/models/model805"
)

// The names of states and flags. Their numbers are those of the SunSpec Alliance's information models.
const (
	inverterStates = "1=Off; 2=Sleeping; 3=Starting; 4=MPPT; 5=Throttled; 6=Shutting down; 7=Fault; 8=Standby"
	inverterFlags  = "0=Ground fault; 1=DC over-voltage; 2=AC disconnect; 3=DC disconnect; 4=Grid disconnect; " +
		"5=Cabinet open; 6=Manual shutdown; 7=Over-temperature; 8=Over-frequency; 9=Under-frequency; " +
		"10=AC over-voltage; 11=AC under-voltage; 12=Blown string fuse; 13=Under-temperature; 14=Memory loss; " +
		"15=Hardware test failure"
	inputFlags = "0=Ground fault; 1=Input over-voltage; 3=DC disconnect; 5=Cabinet open; 6=Manual shutdown; " +
		"7=Over-temperature; 12=Blown fuse; 13=Under-temperature; 14=Memory loss; 15=Arc detected; 20=Test failed; " +
		"21=Input under-voltage; 22=Input over-current"
	meterFlags = "2=Power failure; 3=Under-voltage; 4=Low power factor; 5=Over-current; 6=Over-voltage; " +
		"7=Missing sensor"
	chargeStates = "1=Off; 2=Empty; 3=Discharging; 4=Charging; 5=Full; 6=Holding; 7=Testing"
	batteryFlags = "0=Communication error; 1=Over-temperature alarm; 2=Over-temperature warning; " +
		"3=Under-temperature alarm; 4=Under-temperature warning; 5=Charge current alarm; 6=Charge current warning; " +
		"7=Discharge current alarm; 8=Discharge current warning; 9=Over-voltage alarm; 10=Over-voltage warning; " +
		"11=Under-voltage alarm; 12=Under-voltage warning; 13=Low charge alarm; 14=Low charge warning; " +
		"15=High charge alarm; 16=High charge warning; 17=Voltage imbalance warning; 18=Temperature imbalance alarm; " +
		"19=Temperature imbalance warning; 20=Contactor error; 21=Fan error; 22=Ground fault; 23=Door open; " +
		"25=Other alarm; 26=Other warning; 28=Configuration alarm; 29=Configuration warning"
	connectionFlags = "0=Connected; 1=Available; 2=Operating; 3=Test"
	stringFlags     = "0=Enabled; 1=Contactor closed"
	enabling        = "0=Disabled; 1=Enabled"
	controlPlace    = "0=Remote; 1=Local"
)

// family is some models whose points have the same names.
type family struct {
	first, last uint16
	// prefix goes before the names of its rows, where another model has taken them.
	prefix string
	// names holds the states or the flags of a point.
	names map[string]string
}

var families = []family{
	{1, 1, "common", nil},
	{101, 113, "inverter", map[string]string{"St": inverterStates, "Evt1": inverterFlags}},
	{120, 120, "nameplate", map[string]string{"DERTyp": "4=PV; 82=PV with storage"}},
	{121, 121, "settings", nil},
	{122, 122, "status", map[string]string{"PVConn": connectionFlags, "StorConn": connectionFlags}},
	{123, 123, "controls", map[string]string{
		"Conn": "0=Disconnect; 1=Connect", "WMaxLim_Ena": enabling, "OutPFSet_Ena": enabling, "VArPct_Ena": enabling,
	}},
	{124, 124, "storage", map[string]string{
		"ChaSt": chargeStates, "StorCtl_Mod": "0=Charge; 1=Discharge", "ChaGriSet": "0=PV; 1=Grid",
	}},
	{160, 160, "mppt", map[string]string{"Evt": inputFlags, "DCEvt": inputFlags, "DCSt": inverterStates + "; 9=Test"}},
	{201, 214, "meter", map[string]string{"Evt": meterFlags}},
	{701, 701, "ac", map[string]string{
		"ACType":  "0=Single phase; 1=Split phase; 2=Three phase",
		"St":      "0=Off; 1=On",
		"InvSt":   "0=Off; 1=Sleeping; 2=Starting; 3=Running; 4=Throttled; 5=Shutting down; 6=Fault; 7=Standby",
		"ConnSt":  "0=Disconnected; 1=Connected",
		"Alrm":    inverterFlags + "; 16=Maker's alarm",
		"DERMode": "0=Grid following; 1=Grid forming; 2=PV clipped",
	}},
	{702, 702, "capacity", nil},
	{703, 703, "service", map[string]string{"ES": enabling}},
	{713, 713, "storage", map[string]string{"Sta": "0=OK; 1=Warning; 2=Error"}},
	{714, 714, "dc", map[string]string{"DCSta": "0=Off; 1=On; 2=Warning; 3=Error", "DCAlrm": inputFlags}},
	{715, 715, "controls", map[string]string{
		"LocRemCtl": controlPlace, "OpCtl": "0=Stop; 1=Start; 2=Enter standby; 3=Exit standby",
	}},
	{802, 802, "battery", map[string]string{
		"ChaSt": chargeStates, "LocRemCtl": controlPlace, "Evt1": batteryFlags + "; 24=Current imbalance warning",
		"State": "1=Disconnected; 2=Initialising; 3=Connected; 4=Standby; 5=Charge protection; 6=Suspending; 99=Fault",
		"SetOp": "1=Connect; 2=Disconnect",
	}},
	{803, 803, "bank", map[string]string{"StrSt": stringFlags, "StrEvt1": batteryFlags}},
	{804, 804, "string", map[string]string{"St": stringFlags, "Evt1": batteryFlags}},
	{805, 805, "module", map[string]string{"CellSt": "0=Balancing"}},
}

// pointTypes holds, for each of the standard's types, ours and the raw value of a point that is not implemented.
// Those that are not here, such as padding, get no row.
var pointTypes = map[string]struct{ ours, notAvailable string }{
	"uint16": {"u16", "0xFFFF"}, "uint32": {"u32", "0xFFFFFFFF"}, "uint64": {"u64", "0xFFFFFFFFFFFFFFFF"},
	"int16": {"i16", "0x8000"}, "int32": {"i32", "0x80000000"}, "int64": {"i64", "0x8000000000000000"},
	"acc16": {"u16", "0"}, "acc32": {"u32", "0"}, "acc64": {"u64", "0"},
	"enum16": {"u16", "0xFFFF"}, "enum32": {"u32", "0xFFFFFFFF"},
	"bitfield16": {"u16", "0xFFFF"}, "bitfield32": {"u32", "0xFFFFFFFF"},
	"count": {"u16", "0xFFFF"}, "sunssf": {"i16", "0x8000"}, "string": {"string", "0"},
	// The Alliance's own library, pysunspec2, writes the number 0x7FC00000 where it means those bits.
	"float32": {"f32", "NaN; 0x4EFF8000"},
}
