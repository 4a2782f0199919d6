using System;
using System.Linq;
using System.Net;
using System.Net.Sockets;

namespace Instep
{
    /// <summary>
    /// Reaches an IPv4 address from a network that has only IPv6, as Apple requires. Such a network translates names by itself,
    /// but .NET never asks it about an address. Its answer for the name ipv4only.arpa shows how it would (RFC 7050, RFC 6052).
    /// </summary>
    internal sealed class Nat64
    {
        public static readonly Nat64 System = new Nat64(HasRoute, Dns.GetHostAddresses);

        static readonly int[] PrefixBytes = { 12, 8, 7, 6, 5, 4 };

        readonly Func<IPAddress, bool> hasRoute;
        readonly Func<string, IPAddress[]> lookUp;

        public Nat64(Func<IPAddress, bool> hasRoute, Func<string, IPAddress[]> lookUp) => (this.hasRoute, this.lookUp) = (hasRoute, lookUp);

        /// <summary>The address itself, unless it is IPv4 and only its translation has a route. It may block.</summary>
        public IPAddress Reach(IPAddress address)
        {
            if (address.AddressFamily != AddressFamily.InterNetwork || IPAddress.IsLoopback(address) || hasRoute(address)) return address;
            try
            {
                return lookUp("ipv4only.arpa").Select(example => Translate(address, example)).FirstOrDefault(found => found != null) ?? address;
            }
            catch (SocketException)
            {
                return address; // there is no network at all
            }
        }

        public Uri Reach(Uri url)
        {
            if (url.HostNameType != UriHostNameType.IPv4) return url;
            IPAddress address = Reach(IPAddress.Parse(url.Host));
            return address.AddressFamily == AddressFamily.InterNetwork ? url : new UriBuilder(url) { Host = $"[{address}]" }.Uri;
        }

        /// <summary>Puts an address where an example has 192.0.0.170 or 171. Byte 8 is never part of it.</summary>
        static IPAddress? Translate(IPAddress address, IPAddress example)
        {
            if (example.AddressFamily != AddressFamily.InterNetworkV6) return null;
            byte[] bytes = example.GetAddressBytes(), own = address.GetAddressBytes();
            foreach (int prefix in PrefixBytes)
            {
                int[] at = Enumerable.Range(prefix, 5).Where(i => i != 8).Take(4).ToArray();
                if (bytes[at[0]] != 192 || bytes[at[1]] != 0 || bytes[at[2]] != 0 || (bytes[at[3]] | 1) != 171) continue;
                for (int i = 0; i < own.Length; i++) bytes[at[i]] = own[i];
                return new IPAddress(bytes);
            }
            return null;
        }

        /// <summary>Connecting a UDP socket asks the system for a route, and sends nothing.</summary>
        static bool HasRoute(IPAddress address)
        {
            try
            {
                using var probe = new Socket(address.AddressFamily, SocketType.Dgram, ProtocolType.Udp);
                probe.Connect(address, 9);
                return true;
            }
            catch (SocketException)
            {
                return false;
            }
        }
    }
}
