"""Photoshop has a four-character code and a string, or several, for the same thing."""

CODES = {
    # Events
    "Opn ": "open", "Cls ": "close", "Mk  ": "make", "setd": "set", "slct": "select",
    "Dlt ": "delete", "Dplc": "duplicate", "CpTL": "copyToLayer", "Mrg2": "mergeLayers",
    "MrgV": "mergeVisible", "FltI": "flattenImage", "Shw ": "show", "Hd  ": "hide",
    "Rvrt": "revert", "Fade": "fade", "Fl  ": "fill", "Exch": "exchange", "Rset": "reset",
    "AddT": "addTo", "SbtF": "subtractFrom", "IntW": "intersectWith", "Add ": "add",
    "Sbtr": "subtract", "Intr": "intersect", "Invs": "inverse", "Fthr": "feather",
    "Expn": "expand", "Cntc": "contract", "ClrR": "colorRange", "Grow": "grow", "Smlr": "similar",
    "Brdr": "border", "Crop": "crop", "ImgS": "imageSize", "CnvS": "canvasSize",
    "Rtte": "rotate", "Flip": "flip", "Trnf": "transform", "past": "paste", "Plc ": "place",
    "Expr": "export", "GrpL": "groupEvent", "Ungr": "ungroup",
    # Adjustments and filters
    "Crvs": "curves", "Lvls": "levels", "BrgC": "brightnessContrast", "HStr": "hueSaturation",
    "ClrB": "colorBalance", "Exps": "exposure", "BanW": "blackAndWhite", "Dstt": "desaturate",
    "Invr": "invert", "Thrs": "thresholdClassEvent", "GsnB": "gaussianBlur",
    "MtnB": "motionBlur", "UnsM": "unsharpMask", "AdNs": "addNoise",
    # Keys
    "T   ": "to", "Usng": "using", "Type": "type", "Nw  ": "new", "At  ": "at", "Nm  ": "name",
    "Md  ": "mode", "Opct": "opacity", "Adjs": "adjustment", "Crv ": "curve", "Inpt": "input",
    "Otpt": "output", "Gmm ": "gamma", "Brgh": "brightness", "Cntr": "contrast", "H   ": "hue",
    "Strt": "saturation", "Lght": "lightness", "Clrz": "colorize", "LclR": "localRange",
    "ShdL": "shadowLevels", "MdtL": "midtoneLevels", "HghL": "highlightLevels",
    "PrsL": "preserveLuminosity", "Ofst": "offset", "Lvl ": "level", "Rds ": "radius",
    "Angl": "angle", "Dstn": "distance", "Amnt": "amount", "Thsh": "threshold", "Nose": "noise",
    "Mnch": "monochromatic", "By  ": "by", "Pts ": "points", "Hrzn": "horizontal",
    "Vrtc": "vertical", "Top ": "top", "Left": "left", "Btom": "bottom", "Rght": "right",
    "Clr ": "color", "FrgC": "foregroundColor", "BckC": "backgroundColor", "LyrI": "layerID",
    "Knd ": "kind", "Stte": "state", "Tool": "tool", "Ttl ": "title", "fsel": "selection",
    "Auto": "auto", "AuCo": "autoContrast", "Grup": "group", "TglO": "toggleOptionsPalette",
    # Classes and units
    "Lyr ": "layer", "AdjL": "adjustmentLayer", "Chnl": "channel", "Dcmn": "document",
    "HstS": "historyState", "SnpS": "snapshotClass", "Plgn": "polygon", "Elps": "ellipse",
    "Rctn": "rectangle", "Pnt ": "point", "Gd  ": "guide", "Brsh": "brush",
    "#Prc": "percentUnit", "#Rlt": "distanceUnit",
    # Choices
    "Cmps": "composite", "Rd  ": "red", "Grn ": "green", "Bl  ": "blue", "Yllw": "yellow",
    "Cyn ": "cyan", "Mgnt": "magenta", "Blck": "black", "Wht ": "white", "Gry ": "gray",
    "Msk ": "mask", "RvlA": "revealAll", "HdAl": "hideAll", "RvlS": "revealSelection",
    "HdSl": "hideSelection", "Al  ": "allEnum", "None": "none", "Prvs": "previous",
    "Nxt ": "next", "Frst": "first", "Trgt": "targetEnum", "Frwr": "forwardEnum",
    "Bckw": "backwardEnum", "Frnt": "front", "Back": "back", "Bckg": "background",
    "Nrml": "normal", "Drkn": "darken", "Mltp": "multiply", "CBrn": "colorBurn",
    "Lghn": "lighten", "Scrn": "screen", "CDdg": "colorDodge", "Ovrl": "overlay",
    "SftL": "softLight", "HrdL": "hardLight", "Dfrn": "difference", "Xclu": "exclusion",
    "Lmns": "luminosity",
    # Tools
    "PbTl": "paintbrushTool", "PcTl": "pencilTool", "DdTl": "dodgeTool", "BrTl": "burnInTool",
    "BlTl": "blurTool", "ClTl": "cloneStampTool", "ErTl": "eraserTool",
}  # fmt: skip

# Where two strings share a code, a log may hold either.
SYNONYMS = {
    "grain": "green", "center": "contrast", "start": "saturation", "paint": "point",
    "brightnessEvent": "brightnessContrast", "interfaceWhite": "intersectWith",
    "interfaceIconFrameDimmed": "intersect", "mergeLayersNew": "mergeLayers", "good": "guide",
    "placeEvent": "place", "rotateEventEnum": "rotate", "undoEvent": "undo", "undoEnum": "undo",
}  # fmt: skip
