<!-- The SDK itself needs no rules. These keep the parts of Mono's class library that it finds by name at run time. -->
<linker>
  <assembly fullname="mscorlib">
    <type fullname="System.Security.Cryptography.SHA256Managed" preserve="all" />
    <type fullname="System.Security.Cryptography.RNGCryptoServiceProvider" preserve="all" />
  </assembly>
  <assembly fullname="System.Core" ignoreIfMissing="1">
    <type fullname="System.Security.Cryptography.AesCryptoServiceProvider" preserve="all" />
  </assembly>
  <assembly fullname="System" ignoreIfMissing="1">
    <type fullname="System.Net.Configuration.*" preserve="all" />
    <type fullname="System.Net.HttpRequestCreator" preserve="all" />
    <type fullname="System.ComponentModel.*Converter" preserve="all" />
  </assembly>
  <assembly fullname="System.Configuration" ignoreIfMissing="1">
    <type fullname="System.Configuration.ExeConfigurationHost" preserve="all" />
  </assembly>
</linker>
