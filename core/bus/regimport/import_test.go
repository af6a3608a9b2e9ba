package regimport

import (
	"fmt"
	"os"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/protocol/modbus"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/simplifiedchinese"
)

// reading writes what an import gives: each row as it goes on the wire, or else the reason.
func reading(raw string, answers regmap.Answers) string {
	im, err := Read([]byte(raw), Options{Base: regmap.NewMap(), Answers: answers})
	if err == nil {
		err = im.Err()
	}
	if err != nil {
		return "error: " + err.Error()
	}
	points, _ := im.Map.Points()
	var lines []string
	for _, p := range points {
		lines = append(lines, fmt.Sprint(p.Name, "=", p.Where(), " ", p.Summary()))
	}
	for _, s := range im.Skipped {
		if s.Faulty {
			lines = append(lines, fmt.Sprint("bad row ", s.Row))
		}
	}
	return strings.Join(lines, "; ")
}

func TestVendorTablesMeanWhatTheirVendorsMean(t *testing.T) {
	for file, want := range map[string]string{
		"function,addr,type,name\n4,18,float,Apparent power":                   "Apparent power=input:18 f32 ABCD",
		"Name,Register,Offset,Type\nAmps,30007,6,float":                        "Amps=input:6 f32 ABCD",
		"name,address,unit\nVolts,40001,0.1V":                                  "Volts=holding:0 u16 ×0.1 V R/W",
		"Name,Modbus Address,Register type,Type\nT,5,Input Register,s16":       "T=input:5 i16",
		"name,address,function\nPump,3,FC01":                                   "Pump=coil:3 bit R/W",
		"# rev 2\nname,address\nMeasurements,\nA,1\n# spare\nB,2\nTotal: 2,\n": "A=holding:1 u16 R/W; B=holding:2 u16 R/W",
		"name,address\nA,1\nA,3\nA,1": "A=holding:1 u16 R/W; " +
			"A (holding:3)=holding:3 u16 R/W; A (holding:1)=holding:1 u16 R/W",
		"Parameter\tAddress (hex)\tFormat\tR/W\nHz\t2000\tUINT16\tR": "Hz=holding:8192 u16",
		"名称,寄存器地址,数据类型,单位,读写\n电压,0x0100,U32,0.1V,只读":                 "电压=holding:256 u32 ABCD ×0.1 V",
		"名称,ａｄｄｒｅｓｓ,type,scale\n电压（Ａ）,４０００２,ＩＮＴ１６,０．１":               "电压（Ａ）=holding:1 i16 ×0.1 R/W",
		"name,address,bit\nRun,40010,3": "Run=holding:9.3 u16 R/W",
	} {
		require.Equal(t, want, reading(file, regmap.Answers{}), file)
	}
}

func TestNoCellIsQuietlyReadAsSomethingElse(t *testing.T) {
	for _, c := range [][2]string{
		{"name,address,type\nTotal,0x0200~0x0201,UINT", "Total=holding:512 u32 ABCD R/W"},
		{"name,address\nEnergy,40001-40002\nHours,40011-14", "Energy=holding:0 u32 ABCD R/W; Hours=holding:10 u64 ABCD R/W"},
		{"name,address,type\nA,1,u16\nB,2-3,u16\nC,5-4,\nD,6.0-3,", "A=holding:1 u16 R/W; bad row 3; bad row 4; bad row 5"},
		{"name,address,length\nA,1,1\nB,2-3,4", "A=holding:1 u16 R/W; bad row 3"},
		{"name,address\nA,100.0\nB,101.0", "A=holding:100 u16 R/W; B=holding:101 u16 R/W"},
		{"name,address\nA,100.0\nB,100.1", "A=holding:100.0 u16 R/W; B=holding:100.1 u16 R/W"},
		{"name,address,type\nA,100.0,bool", "A=holding:100.0 u16 R/W"},
		{"name,address,scale\nA,1,-\nB,2,n/a", "A=holding:1 u16 R/W; bad row 3"},
		{"name,Title,address\n,Flow,8", "Flow=holding:8 u16 R/W"},
		{"name,address,type\nA,1,int16be\nB,2,floatbe", "A=holding:1 i16 R/W; B=holding:2 f32 ABCD R/W"},
		{"name,address,type\nA,1,s8\nB,2,无符号16位", "A=holding:1 i8 R/W; B=holding:2 u16 R/W"},
		{"Name,Register\nReserved,1\n# of starts,2", "Reserved=holding:1 u16 R/W; # of starts=holding:2 u16 R/W"},
		{"Name,Register,Type\nRun,7,bool (bit 4)", "Run=holding:7.4 u16 R/W"},
		{"name,address,type,scale\nA,1,u16,A_SF\nA_SF,2,sunssf,", "A=holding:1 u16 ×10^A_SF R/W; A_SF=holding:2 i16 R/W"},
		{"name,address,scale_from\nA,1,Gone\nB,2,", "B=holding:2 u16 R/W; bad row 2"},
		{"name,address,type\nE,1,u32\nE,2,u32", "E=holding:1 u32 ABCD R/W"},
		{"\"address\" ,\"name\"   \n1,\"A\"  ", "A=holding:1 u16 R/W"},
		{
			"Name    Address  Type  Scale\nOil level  5  s16   0.1\nB  6      10",
			"Oil level=holding:5 i16 ×0.1 R/W; bad row 3",
		},
	} {
		assert.Equal(t, c[1], reading(c[0], regmap.Answers{}), c[0])
	}
}

func TestLimitsAndStatesEndInTheRowsUnits(t *testing.T) {
	const file = "name,address,divisor,min,max,states\nT,1,10,50,700,65535=no probe"
	require.Contains(t, reading(file, regmap.Answers{}), "choose min or raw_min")
	for prefix, want := range map[string][2]float64{"raw_": {5, 70}, "": {50, 700}} {
		columns := map[string]string{"min": prefix + "min", "max": prefix + "max"}
		im, err := Read([]byte(file), Options{Base: regmap.NewMap(), Answers: regmap.Answers{Columns: columns}})
		require.NoError(t, err)
		points, err := im.Map.Points()
		require.NoError(t, err)
		require.Equal(t, want, [2]float64{points[0].Min.Value, points[0].Max.Value})
		require.Equal(t, "no probe", points[0].Value([]uint16{65535}))
	}
	require.Contains(t, reading("name,address,scale,Max value\nT,1,0.1,700", regmap.Answers{}), "choose max or raw_max")
	require.Equal(t, "T=holding:1 u16 ×0.1 R/W", reading("name,address,scale,max,notes\nT,1,0.1,70,hot", regmap.Answers{}))
	require.Contains(t, reading("名称,地址,加系数\n温度,1,-40", regmap.Answers{}), "may change an address or a value")
}

func TestAWorkbooksMergedCellsAndFormulasAreNotEmpty(t *testing.T) {
	book := excelize.NewFile()
	for i, row := range [][]any{
		{
			"Name", "Address", "Type", "Scale", "Access",
		}, {"A", 1, "int16", 0.1, "R"}, {"B", 2}, {"C", 3, "u16"}, {
			"D", 4, "u16",
		},
	} {
		require.NoError(t, book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &row))
	}
	for _, column := range []string{"C", "D", "E"} {
		require.NoError(t, book.MergeCell("Sheet1", column+"2", column+"3"))
	}
	require.NoError(t, book.SetCellFormula("Sheet1", "D4", "1/10"))
	file, err := book.WriteToBuffer()
	require.NoError(t, err)
	require.Equal(t, "A=holding:1 i16 ×0.1; B=holding:2 i16 ×0.1; D=holding:4 u16 R/W; bad row 4",
		reading(file.String(), regmap.Answers{}))
}

func TestWhatIsAmbiguousIsAskedAndTheAnswerUsed(t *testing.T) {
	for _, c := range []struct {
		file, question string
		answer         regmap.Answers
		want           string
	}{
		{"name,address,table\nPV1,33049,input", "numbering", regmap.Answers{Numbering: regmap.Wire}, "PV1=input:33049 u16"},
		{"name,address,table\nPV1,33049,input", "numbering", regmap.Answers{Numbering: regmap.Modicon}, "PV1=input:3048 u16"},
		{
			"name,address,table\nPV1,33049,input", "numbering",
			regmap.Answers{Numbering: regmap.OneBased},
			"PV1=input:33048 u16",
		},
		{
			"name,address,type,gain\nPower,32080,int32,1000", "divide",
			regmap.Answers{Numbering: regmap.Wire, Columns: map[string]string{"gain": "divisor"}},
			"Power=holding:32080 i32 ABCD ×0.001 R/W",
		},
		{
			"name,address,gain\nI,5,１０", "divide",
			regmap.Answers{Columns: map[string]string{"gain": "divisor"}},
			"I=holding:5 u16 ×0.1 R/W",
		},
		{
			"name,address,CT ratio\nI,5,40", "CT ratio",
			regmap.Answers{Columns: map[string]string{"CT ratio": "ignore"}},
			"I=holding:5 u16 R/W",
		},
	} {
		require.Regexp(t, "(?s)^error: .*"+c.question, reading(c.file, regmap.Answers{}))
		require.Equal(t, c.want, reading(c.file, c.answer))
	}
}

func TestAWorkbookAndAnotherEncodingReadLikePlainText(t *testing.T) {
	const want = "温度=input:0 i16 ×0.001"
	book := excelize.NewFile()
	require.NoError(t, book.SetSheetRow("Sheet1", "A1", &[]any{"Cover page"}))
	_, err := book.NewSheet("Map")
	require.NoError(t, err)
	require.NoError(t, book.SetSheetRow("Map", "B3", &[]any{"Name", "Address", "Type", "Scale"}))
	require.NoError(t, book.SetSheetRow("Map", "B4", &[]any{"温度", 30001, "int16", 0.001}))
	file, err := book.WriteToBuffer()
	require.NoError(t, err)
	require.Equal(t, want, reading(file.String(), regmap.Answers{}))

	gbk, err := simplifiedchinese.GBK.NewEncoder().String("name,address,type,scale\n温度,30001,int16,0.001")
	require.NoError(t, err)
	require.Contains(t, reading(gbk, regmap.Answers{}), "choose its encoding")
	require.Equal(t, want, reading(gbk, regmap.Answers{Encoding: "GBK"}))
}

func TestEveryFieldOfARowSurvivesAnExport(t *testing.T) {
	sample, err := os.ReadFile("../../../docs/examples/drive.csv")
	require.NoError(t, err)
	m := imported(t, string(sample), regmap.NewMap())
	m.Manners = regmap.Manners{WriteMultiple: true, GapMs: 20, MaxRead: 8, Retries: 1}
	m.Rows = append(m.Rows,
		regmap.Row{
			Name: "Serial", Address: "holding:100",
			Format: modbus.Format{Type: modbus.String, Order: "ABCD", Length: 4}, Slave: regmap.Some(2), PollMs: 5000,
		},
		regmap.Row{
			Name: "T", Address: "input:1", Format: modbus.Format{Type: "i16", Order: "ABCD"},
			Decimals: regmap.Some(1), AlarmLow: regmap.Some(-5.5), AlarmHigh: regmap.Some(0.0),
			ScaleFrom: "T SF", NotAvailable: "0x8000; -1", Description: "=Inlet, \"cold\"", VendorAddress: "3x0002",
		})
	m.Rows = slices.Insert(m.Rows, 0,
		regmap.Row{Name: "T SF", Address: "input:2", Format: modbus.Format{Type: modbus.I8, Order: "ABCD"}},
		regmap.Row{Name: "Faults", Address: "input:3", Flags: "0=Earth; 3=Hot", Radix: regmap.Hex})
	var file strings.Builder
	require.NoError(t, regmap.ExportCSV(&file, m))
	again := imported(t, file.String(), regmap.NewMap())
	var second strings.Builder
	require.NoError(t, regmap.ExportCSV(&second, again))
	require.Equal(t, file.String(), second.String())
	require.Equal(t, m.Manners, again.Manners)
	require.Equal(t, m.Rows[len(m.Rows)-1].AlarmHigh, again.Rows[len(m.Rows)-1].AlarmHigh)
}
