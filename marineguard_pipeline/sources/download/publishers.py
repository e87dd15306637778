"""Each service's usual address, and the terms on which its data comes."""

import logging
from dataclasses import dataclass

LARGE_BYTES = 50 * 10**6

log = logging.getLogger("marineguard.downloads")


@dataclass(frozen=True)
class Publisher:
    title: str
    licence: str
    url: str = ""

    def announce(self, what: str, size_bytes: float) -> None:
        if size_bytes >= LARGE_BYTES:
            size = f"{size_bytes / 1e6:,.0f} MB"
            log.warning(
                "Downloading %s from %s: about %s. Licence: %s.",
                *(what, self.title, size, self.licence),
            )


NOAA_ARCHIVE_URL = "https://coast.noaa.gov/htdata/CMSP/AISDataHandler"
NOAA_PARQUET_URL = "https://ocmgeodatastor1.blob.core.windows.net/marinecadastre"
PUBLISHERS = {
    "noaa": Publisher(
        "NOAA and BOEM's Marine Cadastre", "CC0", "https://noaaocm.blob.core.windows.net/ais/csv2"
    ),
    "danish": Publisher(
        "the Danish Maritime Authority",
        "free of charge, on the Authority's conditions for AIS data",
        "http://aisdata.ais.dk",
    ),
    "usgs": Publisher(
        "the USGS's earthquake catalogue",
        "public domain",
        "https://earthquake.usgs.gov/fdsnws/event/1",
    ),
    "gebco": Publisher(
        "the GEBCO Compilation Group",
        "public domain, with credit; not for navigation",
        "https://dap.ceda.ac.uk/thredds/dodsC/bodc/gebco/global/gebco_2023/ice_surface_elevation"
        "/netcdf/GEBCO_2023_CF.nc",
    ),
    "etopo": Publisher(
        "NOAA's ETOPO 2022",
        "public domain; not for navigation",
        "https://www.ngdc.noaa.gov/thredds/dodsC/global/ETOPO2022/60s/60s_surface_elev_netcdf"
        "/ETOPO_2022_v1_60s_N90W180_surface.nc",
    ),
    "copernicus": Publisher(
        "the E.U. Copernicus Marine Service", "the Copernicus Marine licence, with credit"
    ),
    "gem": Publisher(
        "the GEM Global Active Faults database",
        "CC BY-SA 4.0",
        "https://raw.githubusercontent.com/GEMScienceTools/gem-global-active-faults/master/geojson"
        "/gem_active_faults_harmonized.geojson",
    ),
    "usseabed": Publisher(
        "the USGS's usSEABED",
        "public domain",
        "https://cmgds.marine.usgs.gov/data/whcmsc/data-release/doi-P9H3LGWM/unpacked/usSEABED_EEZ"
        "/US9_EXT.csv",
    ),
    "open_cable_map": Publisher(
        "TeleGeography's cable map of 2022",
        "CC BY-NC-SA 3.0, so not for commercial use",
        "https://raw.githubusercontent.com/stevesong/open_undersea_cable_map"
        "/e7903491e73bcac0d0b013b945897d10928483c4",
    ),
}
