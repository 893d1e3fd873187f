"""The names that users' files give to our tables, columns and values. Earlier spellings are preferred."""

import re
import unicodedata


def plain(text: str) -> str:
    """Text without case, width, spaces or punctuation: the form in which names are compared."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())


def _spellings(**others: str) -> dict[str, tuple[str, ...]]:
    return {name: (plain(name), *words.split()) for name, words in others.items()}


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


MAIN_TABLES = ("readings", "daily", "registers", "labelled", "bills")
TABLE_NAMES = _spellings(
    readings="负荷曲线 曲线数据",
    daily="日电量 日用电量",
    registers="月电量 分时电量",
    labelled="labeled",
    bills="",
    customers="用户档案 客户档案 用户信息",
    areas="台区档案 台区信息",
    cases="窃电记录 窃电案例 窃电用户",
    inspections="检查记录 稽查记录 用电检查",
    account_events="业务变更 用户变更",
    line_loss="线损 台区线损",
    alarms="告警 告警记录 报警记录",
    events="异常事件 事件",
)

_METER = "meterid meterno meternumber meterserial meter 电能表编号 电表编号 电能表资产号 电表资产号 资产编号 表号"
_PERIODS = {"sharp": "尖", "peak": "峰", "flat": "平", "valley": "谷"}
# Headers that hold what the meter's dial shows, not the energy of a period.
DIAL = re.compile(r"^[正反]向有功(?!.*电量)|示[值数]|表码|cumulative|^(meter|register)reading$")


def _dial(flow: str, period: str) -> str:
    return " ".join(f"{flow}{middle}" for end in ("", "示值", "示数", "电能示值", "电量") for middle in
                    (period + end, end + period))  # fmt: skip


HEADERS = _spellings(
    customer_id="customer customerno customernumber consno consid lclid nmi mpan accountid accountno accountnumber "
    f"account householdid household userid consumerid 用户编号 客户编号 用户号 户号 用户id {_METER} id",
    meter_id=f"{_METER} counternumber",
    channel="consumptioncategory direction nmisuffix suffix 通道 方向",
    timestamp="datetime tstp ts readingdatetime readingtime intervalstart starttime time 数据时间 时间戳 采集时间 "
    "抄表时间 冻结时间 发生时间 告警时间 时间",
    interval_end="endtime periodend 结束时间",
    date="day datadate readingdate readdate datecaught caughtdate caught inspectiondate visitdate eventdate "
    "数据日期 日期 抄表日期 统计日期 查获日期 查处日期 检查日期 发生日期 告警日期 查获时间 检查时间",
    month="yearmonth billingmonth 月份 年月 电费年月 数据月份",
    period="",
    unit="uom unitofmeasure unitofmeasurement",
    commodity="sparte energyproduct",
    quality="",
    version="revision revisiondate updatedatetime updated updatedat lastupdated lastmodified modifiedat 更新时间",
    ignore="",
    start_date="start theftstart 开始日期 起始日期 窃电开始日期",
    kwh="kwhhh energy consumption usage import totalkwh activeenergy generalsupply wh mwh kw power cumulative "
    f"meterreading registerreading reading value total 用电量 电量 日用电量 日电量 总电量 总用电量 月用电量 月电量 "
    f"{_dial('正向有功', '总')} {_dial('正向有功', '')} 示数 示值 表码",
    export_kwh=f"export kwhexport energyexport generation 上网电量 {_dial('反向有功', '总')} 反向有功",
    **{
        f"import_{ours}": f"{ours}import {ours} {theirs}电量 {theirs}段电量 {theirs}时电量 {_dial('正向有功', theirs)}"
        for ours, theirs in _PERIODS.items()
    },
    **{f"export_{ours}": f"{ours}export {_dial('反向有功', theirs)}" for ours, theirs in _PERIODS.items()},
    peak_kwh="",
    shoulder_kwh="shoulder midpeak",
    valley_kwh="offpeak",
    multiplier="综合倍率 倍率 countercoefficient",
    bill_date="invoicedate billingdate 账单日期",
    reading_start="startreading previousreading openingreading oldreading oldindex previousindex 上期示数 起码",
    reading_end="endreading currentreading presentreading closingreading newreading newindex currentindex "
    "本期示数 止码",
    months="monthsnumber numberofmonths",
    estimated="",
    label="flag chkstate istheft theft fraud 标签 是否窃电 窃电标志 窃电标签",
    group="customergroup 用户分组 分组 code",
    area_id="area transformerid 台区编号 台区号 台区",
    site_id="site 站点编号",
    industry="行业 行业分类 行业类别",
    usage_class="用电类别 用电性质",
    urban="城乡 城乡类别 城农网 城乡标志",
    contract_kva="contractcapacity contract 合同容量",
    capacity_kva="capacity 台区容量 变压器容量 配变容量 容量",
    supplied_kwh="supplied 供电量 供入电量",
    billed_kwh="billed 售电量 用电量",
    outcome="result 检查结果 稽查结果 结果",
    event="eventtype 变更类型 业务类型 事件类型 事件 type",
    alarm="alarmtype 告警类型 告警 报警类型 事件类型 事件名称 type",
    cause="异常原因 原因 异常类型",
)

WORDS = _spellings(
    theft="stolen fraud tampering 窃电",
    meter_fault="fault faulty faultymeter 计量故障 电表故障 表计故障 电能表故障 故障",
    clean="honest ok normal notheft 正常 无异常",
    load_change="负荷变化 负荷变动",
    moved="move 过户 搬迁 更名过户",
    vacant="vacancy 空置",
    meter_replaced="换表",
    solar_added="光伏并网 新装光伏",
    meter_stopped="电能表停走 停走",
    phase_loss="断相 电压断相 失压",
    current_imbalance="电流不平衡 三相电流不平衡",
    cover_opened="电能表开盖 开盖 开表盖",
    reverse_energy="反向电量 反向电量异常 电能表倒走",
    use="import consumption e gc cl day night peak offpeak shoulder ht nt 正向 正向有功 用电",
    export="generation production injection feedin einspeisung teruglevering b gg 反向 反向有功 发电",
    ignore="q k",
    wh="watthour watthours",
    kwh="kilowatthour kilowatthours 千瓦时 度",
    mwh="megawatthour megawatthours",
    gwh="",
    w="watt watts",
    kw="kilowatt kilowatts 千瓦",
    mw="megawatt megawatts",
    electricity="e electric elec elektriciteit stroom strom électricité electricite electricidad eletricidade "
    "elettricità el sähkö 电 电力",
    other_commodity="water wasser eau agua água heat wärme warmte 水",
    gas="g gaz gás naturalgas erdgas aardgas 燃气",
    actual="a r real measured read valid validated ok good normal gemessen gemeten réel réelle reale 实抄 正常",
    estimated="e s f est estimate estimation substitute substituted interpolated estimado estimada estimé estimée "
    "stimato stimata geschat geschätzt ersatzwert 估抄 估算",
    missing="n invalid bad nodata",
    yes="1 true y t 是 窃电 theft thief fraud urban 城市 城镇 城网",
    no="0 false n f 否 正常 normal honest clean rural 农村 乡村 农网",
)
BLANKS = frozenset({"", "null", "nan", "na", "none", "nat", "无", "空"})
TOTALS = _words(
    "total totals totale totali totales totaal totalt totaux grandtotal subtotal sum summe summa suma "
    "soma somme somma gesamt gesamtsumme gesamtergebnis insgesamt ergebnis eindtotaal razem yhteensä "
    "итого всего average avg mean median min max minimum maximum mittelwert durchschnitt moyenne media "
    "média promedio gemiddelde 合计 总计 小计 总和 平均 平均值"
)
# Words that may stand beside those, as in `Total general`.
BESIDE_TOTALS = _words(
    "grand sub general général generale geral complessivo overall all of per customer customers meters "
    "monthly daily mensal mensual month kwh"
)
